package otelreasoning

import "go.opentelemetry.io/otel/attribute"

// These names are those of version 1.41 of the conventions, which are still in
// development. They are all here, so that following a change is one edit.
const (
	tokenUsage        = "gen_ai.client.token.usage"
	operationDuration = "gen_ai.client.operation.duration"

	operationName = attribute.Key("gen_ai.operation.name")
	providerName  = attribute.Key("gen_ai.provider.name")
	workflowName  = attribute.Key("gen_ai.workflow.name")
	agentName     = attribute.Key("gen_ai.agent.name")
	outputType    = attribute.Key("gen_ai.output.type")
	tokenType     = attribute.Key("gen_ai.token.type")
	errorType     = attribute.Key("error.type")

	serverAddress = attribute.Key("server.address")
	serverPort    = attribute.Key("server.port")

	requestModel       = attribute.Key("gen_ai.request.model")
	requestTemperature = attribute.Key("gen_ai.request.temperature")
	requestTopP        = attribute.Key("gen_ai.request.top_p")
	requestMaxTokens   = attribute.Key("gen_ai.request.max_tokens")
	requestStop        = attribute.Key("gen_ai.request.stop_sequences")
	requestSeed        = attribute.Key("gen_ai.request.seed")
	requestStream      = attribute.Key("gen_ai.request.stream")

	responseModel    = attribute.Key("gen_ai.response.model")
	finishReasons    = attribute.Key("gen_ai.response.finish_reasons")
	inputTokens      = attribute.Key("gen_ai.usage.input_tokens")
	outputTokens     = attribute.Key("gen_ai.usage.output_tokens")
	thinkingTokens   = attribute.Key("gen_ai.usage.reasoning.output_tokens")
	cachedTokens     = attribute.Key("gen_ai.usage.cache_read.input_tokens")
	cacheWriteTokens = attribute.Key("gen_ai.usage.cache_creation.input_tokens")

	toolName   = attribute.Key("gen_ai.tool.name")
	toolType   = attribute.Key("gen_ai.tool.type")
	toolCallID = attribute.Key("gen_ai.tool.call.id")

	// Only with Config.Content.
	inputMessages  = attribute.Key("gen_ai.input.messages")
	outputMessages = attribute.Key("gen_ai.output.messages")
	toolArguments  = attribute.Key("gen_ai.tool.call.arguments")
	toolResult     = attribute.Key("gen_ai.tool.call.result")
)

// The conventions have no names for these.
const (
	stepLabel       = attribute.Key("reasoning.label")
	strategyName    = attribute.Key("reasoning.strategy")
	stopReason      = attribute.Key("reasoning.stop")
	confidenceValue = attribute.Key("reasoning.confidence.value")
	confidenceBasis = attribute.Key("reasoning.confidence.basis")
	totalCalls      = attribute.Key("reasoning.usage.calls")
	totalInput      = attribute.Key("reasoning.usage.input_tokens")
	totalOutput     = attribute.Key("reasoning.usage.output_tokens")
	totalCost       = attribute.Key("reasoning.usage.cost")
	answeredBy      = attribute.Key("reasoning.saving.answered_by")
	auditDiffers    = attribute.Key("reasoning.saving.differs")

	savingRuns   = "reasoning.saving.runs"
	savingAudits = "reasoning.saving.audits"
	savingSaved  = "reasoning.saving.saved"
)
