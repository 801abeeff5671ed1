package prompt

// retired has the names of prompts that the library no longer says.
var retired = map[string]bool{
	"tool.already_called":   true,
	"tool.called_elsewhere": true,
	"tool.unknown_result":   true,
}

// Retired reports whether name is that of a prompt which an earlier release had. Stored files
// may still replace it, so it is ignored where an unknown name is an error.
func Retired(name string) bool { return retired[name] }
