package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reasoning/reasoning/llm"
)

func TestAnAccountsTroubleIsToldFromARequestsUnderAnyStatus(t *testing.T) {
	const sure, unclear = false, true
	for _, c := range []struct {
		status    int
		members   string
		want      error
		isUnclear bool
	}{
		{400, `"message":"x","type":"budget_exceeded","param":"None","code":"400"`, llm.ErrQuota, sure},
		{400, `"message":"x","type":"invalid_request_error","param":"model","code":"billing_hard_limit_reached"`, llm.ErrQuota, sure},
		{400, `"message":"x","code":"ServiceQuotaExceededException"`, llm.ErrQuota, sure},
		{400, `"message":"x","metadata":{"raw":"{\"code\":\"Arrearage\"}"}`, llm.ErrQuota, sure},
		{429, `"message":"Your project is over its spend limit"`, llm.ErrQuota, sure},

		{403, `"message":"Key limit exceeded","code":403`, llm.ErrQuota, unclear},
		{403, `"message":"Your team has used all available credits."`, llm.ErrQuota, unclear},
		{401, `"message":"ExceededTokenBudget: 7.2 of 2","type":"auth_error","param":"None"`, llm.ErrQuota, unclear},
		{400, `"message":"Insufficient Balance"`, llm.ErrQuota, unclear},
		{400, `"message":"Your credit balance is too low.","type":"invalid_request_error"`, llm.ErrQuota, unclear},
		{400, `"message":"Access denied, please make sure your account is in good standing."`, llm.ErrQuota, unclear},
		{412, `"message":"Account acme is suspended"`, llm.ErrQuota, unclear},
		{0, `"message":"You've reached your team's usage limits"`, llm.ErrQuota, unclear},
		{0, `"message":"no tool rate_limit"`, llm.ErrRateLimit, unclear},
		{403, `"message":"Not in your region"`, llm.ErrAuth, unclear},
		{400, `"message":"余额不足","code":"1113"`, llm.ErrBadRequest, unclear},
		{498, `"message":"Flex tier is full"`, llm.ErrBadRequest, unclear},

		{429, `"message":"Rate limit reached in organization acme.","code":"token_quota_exceeded"`, llm.ErrRateLimit, sure},
		{401, `"message":"API key expired. See your account."`, llm.ErrAuth, sure},
		{401, `"message":"Incorrect key. See https://example.com/account"`, llm.ErrAuth, sure},
		{403, `"message":"x","code":"invalid_api_key"`, llm.ErrAuth, sure},
		{403, `"message":"Blocked by a guardrail"`, llm.ErrBadRequest, sure},
		{400, `"message":"Flagged. This may cost you your account."`, llm.ErrBadRequest, sure},
		{400, `"message":"The model m does not exist for your account"`, llm.ErrUnknownModel, sure},
		{422, `"detail":[{"msg":"Field required","input":{"type":"insufficient_quota"}}]`, llm.ErrBadRequest, sure},
		{400, `"message":"messages is empty","code":400`, llm.ErrBadRequest, sure},
		{400, `"message":"top_k is invalid","code":20015`, llm.ErrBadRequest, sure},
		{400, `"message":"thinking_budget is out of range"`, llm.ErrBadRequest, sure},
		{400, `"message":"Invalid schema for function account_disabled"`, llm.ErrBadRequest, sure},
		{400, `"message":"Unknown name \"budget exceeded\""`, llm.ErrBadRequest, sure},
		{400, `"message":"insufficient_quota is no value of seed","param":"seed"`, llm.ErrBadRequest, sure},
		{0, `"message":"Invalid value: rate_limit","type":"invalid_request_error"`, llm.ErrBadRequest, sure},
	} {
		got := Failure(c.status, nil, []byte(`{"error":{`+c.members+`}}`))
		assert.ErrorIs(t, got, c.want, c.members)
		assert.Equal(t, c.isUnclear, got.Unclear, c.members)
	}
}
