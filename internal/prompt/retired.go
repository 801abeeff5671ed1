package prompt

// retired has the prompts that the library no longer says, with the words that older recordings may have of them.
var retired = map[string]string{
	"instruction.only_choice": "Options: {options}.\n\nReply with only the option.",
	"instruction.only_listed": "Reply with only the option.",
	"program.letters":         "Ignore case when you compare letters: sort with key=lambda w: w.lower(), and count in word.lower().",

	"react.first_use":    "({code} is the {parameter}, which {tool} takes.)",
	"react.cut_code":     `(Call it again with "{code}" as the {parameter}.)`,
	"react.skipped_step": "(Another tool may have to find the {parameter} first.)",

	"react.not_a_value":     "",
	"react.unused_count":    "",
	"tool.already_called":   "",
	"tool.called_elsewhere": "",
	"tool.unknown_result":   "",
}

// Retired reports whether name is that of a prompt which an earlier release had. Stored files
// may still replace it, so it is ignored where an unknown name is an error.
func Retired(name string) bool {
	_, isRetired := retired[name]
	return isRetired
}
