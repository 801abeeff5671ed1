package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/llm"
)

func TestAnAccountsTroubleIsToldFromARequestsUnderAnyStatus(t *testing.T) {
	for _, c := range []struct {
		status  int
		members string
		want    error
	}{
		{403, `"message":"Key limit exceeded","code":403`, llm.ErrQuota},
		{403, `"message":"Your team has used all available credits."`, llm.ErrQuota},
		{400, `"message":"x","type":"budget_exceeded","param":null,"code":"400"`, llm.ErrQuota},
		{401, `"message":"Budget has been exceeded! Current cost: 76.16, Max budget: 10.0"`, llm.ErrQuota},
		{400, `"message":"x","type":"invalid_request_error","code":"billing_hard_limit_reached"`, llm.ErrQuota},
		{400, `"message":"Insufficient Balance"`, llm.ErrQuota},
		{400, `"message":"Your credit balance is too low to access the API."`, llm.ErrQuota},
		{400, `"message":"Access denied, please make sure your account is in good standing."`, llm.ErrQuota},
		{412, `"message":"Account acme is suspended"`, llm.ErrQuota},
		{0, `"message":"You've reached your team's usage limits"`, llm.ErrQuota},

		{429, `"message":"Rate limit reached in organization acme. Quota exceeded."`, llm.ErrRateLimit},
		{401, `"message":"API key expired. See your account."`, llm.ErrAuth},
		{403, `"message":"Blocked by a guardrail"`, llm.ErrBadRequest},
		{422, `"detail":[{"msg":"Field required","input":"My account is suspended"}]`, llm.ErrBadRequest},
		{400, `"message":"thinking_budget is out of range"`, llm.ErrBadRequest},
		{400, `"message":"thinking.budget_tokens is too low"`, llm.ErrBadRequest},
		{400, `"message":"Invalid schema for function 'account_suspended'"`, llm.ErrBadRequest},
		{400, `"message":"Unknown name \"budget exceeded\""`, llm.ErrBadRequest},
		{400, `"message":"quota exceeded is no value of seed","param":"seed"`, llm.ErrBadRequest},
	} {
		assert.ErrorIs(t, Failure(c.status, nil, []byte(`{"error":{`+c.members+`}}`)), c.want, c.members)
	}
}
