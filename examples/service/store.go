package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/reasoning/reasoning"
)

// A store keeps the chats. A chat is written only by compare-and-swap on its version, so of two
// replicas that have read the same version, one goes on. The Engine stores a checkpoint before each side
// effect, so the other never gets to run one.
type store struct {
	db    *sql.DB
	lease time.Duration
}

func openStore(ctx context.Context, driver, source string, lease time.Duration) (*store, error) {
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS chats (id TEXT PRIMARY KEY, version BIGINT, busy_until BIGINT, conversation TEXT);
		CREATE TABLE IF NOT EXISTS refunds (call_id TEXT, invoice TEXT, dollars INTEGER)`)
	return &store{db: db, lease: lease}, err
}

// A chat is one version of a conversation.
type chat struct {
	conversation reasoning.Conversation
	id           string
	version      int64 // 0 if it has never been stored
	busyUntil    time.Time
}

var errBusy = errors.New("another request is at work on this chat; try again")

func (s *store) load(ctx context.Context, id string) (*chat, error) {
	c := &chat{id: id}
	var busyUntil int64
	var data []byte
	row := s.db.QueryRowContext(ctx, `SELECT version, busy_until, conversation FROM chats WHERE id = $1`, id)
	if err := row.Scan(&c.version, &busyUntil, &data); errors.Is(err, sql.ErrNoRows) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	c.busyUntil = time.UnixMilli(busyUntil)
	return c, json.Unmarshal(data, &c.conversation)
}

// claim loads a chat for one turn.
func (s *store) claim(ctx context.Context, id string) (*chat, error) {
	c, err := s.load(ctx, id)
	if err != nil {
		return nil, err
	}
	if time.Now().Before(c.busyUntil) {
		return nil, errBusy
	}
	return c, s.save(ctx, c, s.lease)
}

// save writes the next version of c, and keeps other replicas off it for a time.
func (s *store) save(ctx context.Context, c *chat, busyFor time.Duration) error {
	data, err := json.Marshal(c.conversation)
	if err != nil {
		return err
	}
	result, err := s.db.ExecContext(ctx, `
		INSERT INTO chats VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE
		SET version = $2, busy_until = $3, conversation = $4 WHERE chats.version = $5`,
		c.id, c.version+1, time.Now().Add(busyFor).UnixMilli(), string(data), c.version)
	if err != nil {
		return err
	}
	swapped, err := result.RowsAffected()
	if err == nil && swapped == 0 {
		return errBusy
	}
	c.version++
	return err
}

func (s *store) addRefund(ctx context.Context, callID string, r refund) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO refunds VALUES ($1, $2, $3)`, callID, r.Invoice, r.Dollars)
	return err
}
