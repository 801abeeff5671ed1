module github.com/reasoning/reasoning/bridge/openaigobridge

go 1.26.0

require (
	github.com/openai/openai-go/v3 v3.111.0
	github.com/reasoning/reasoning v0.0.0
	github.com/stretchr/testify v1.12.1
)

require (
	github.com/coder/websocket v1.8.15 // indirect
	github.com/google/jsonschema-go v0.4.4 // indirect
	github.com/sashabaranov/go-openai v1.44.0 // indirect
	github.com/tidwall/gjson v1.20.6 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.3.0 // indirect
	github.com/tidwall/sjson v1.2.5 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sync v0.25.0 // indirect
)

replace github.com/reasoning/reasoning => ../..
