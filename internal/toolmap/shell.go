package toolmap

import (
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	shellDescription = "Runs shell commands, one after another, and returns the output and exit code of each."
	skillsHeading    = "These skills are on this machine. When one suits the task, read the SKILL.md in its path and follow it."
)

// defineShell lists the shell's skills in its description, since the model learns of them from nowhere else.
func defineShell(tool responses.Value) (description, parameters string) {
	var skills []string
	for skill := range tool.Get("environment").Get("skills").All() {
		skills = append(skills, "- "+skill.Get("name").Str()+" (path: "+skill.Get("path").Str()+"): "+skill.Get("description").Str())
	}
	if len(skills) == 0 {
		return shellDescription, shellParameters
	}
	return shellDescription + "\n\n" + skillsHeading + "\n" + strings.Join(skills, "\n"), shellParameters
}
