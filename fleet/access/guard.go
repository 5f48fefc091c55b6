package access

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// identity matches the name of a variable that says who or where.
	identity = regexp.MustCompile(`(^|_)(ID|NAME|ARN|ROLE|ACCOUNT|TENANT|CLUSTER|REGION|ZONE|LOCATION|AUDIENCE)$`)
	// identifier matches a value that is neither a path nor anything to a shell.
	identifier = regexp.MustCompile(`^(\w[\w.:/@=+,-]*)?$`)
	// steering matches the name of a flag or variable that picks code or a file.
	steering = regexp.MustCompile(`(?i)command|cmd|exec|program|process|plugin|helper|hook|shell|browser|config|file|path|(^|[-_])(script|dir|directory|bin|binary|env)($|[-_])`)
	pathLike = regexp.MustCompile(`^([/\\~@]|\.\.?$|\.[/\\]|[A-Za-z]:[/\\]|(?i:fileb?:))|\.\.[/\\]`)

	interpreter = regexp.MustCompile(`^((ba|da|a|z|k|c|tc|fi)?sh|python[\d.]*|perl|ruby|node|php|lua)$`)
	launcher    = regexp.MustCompile(`^(env|sudo|doas|su|ssh|xargs|find|nice|nohup|timeout|time|setsid|stdbuf|flock|chroot|nsenter|busybox|make|npx|uvx|cmd|pwsh|powershell)$`)
)

func (p Provider) allows(name string) bool { return slices.Contains(p.AllowFromProfile, name) }

func toAllow(name string) string {
	return fmt.Sprintf("add %q to the provider's allowFromProfile", name)
}

// checkVariable admits by a list and never by default: the loader, the shell and
// every library read the environment, so no list of harmful names is complete.
func (p Provider) checkVariable(name, value string) error {
	switch {
	case !variableName.MatchString(name):
		return errors.New("a key is no variable's name; use letters, digits and underscores")
	case strings.ContainsRune(value, 0):
		return fmt.Errorf("the value of %s holds a NUL; remove it", name)
	case p.allows(name):
		return nil
	case !identity.MatchString(name) || steering.MatchString(name):
		return fmt.Errorf("%s is not known to be harmless, and a variable can change what the plugin runs; remove it, or %s", name, toAllow(name))
	case !identifier.MatchString(value) || pathLike.MatchString(value):
		return fmt.Errorf("the value of %s is not a plain identifier; change it, or %s", name, toAllow(name))
	}
	return nil
}

// checkArgs refuses what looks as if it picks code or a file. Only the named
// program reads its arguments, and Append says that it is trusted with them.
func (p Provider) checkArgs(args []string) error {
	var awaiting string // The flag whose value may come next.
	for i, arg := range args {
		flag, value := awaiting, arg
		if awaiting = ""; strings.HasPrefix(arg, "-") {
			var joined bool
			if flag, value, joined = strings.Cut(arg, "="); !joined {
				awaiting = flag
			}
		}
		switch {
		case strings.ContainsRune(arg, 0):
			return fmt.Errorf("argument %d holds a NUL; remove it", i+1)
		case flag != "" && p.allows(flag):
		case steering.MatchString(flag):
			return fmt.Errorf("%q may choose a command or a file; remove it, or %s", flag, toAllow(flag))
		case pathLike.MatchString(value) && flag != "":
			return fmt.Errorf("the value of %q is a local path; remove it, or %s", flag, toAllow(flag))
		case pathLike.MatchString(value), len(flag) > 2 && flag[1] != '-' && pathLike.MatchString(flag[2:]):
			return fmt.Errorf("argument %d is a local path; put it in the provider file instead", i+1)
		}
	}
	return nil
}

// launches reports whether more arguments could tell a command what to run.
// Those that follow an interpreter's script go to the script.
func launches(plugin clientcmdapi.ExecConfig) bool {
	program := strings.TrimSuffix(strings.ToLower(filepath.Base(plugin.Command)), ".exe")
	if !interpreter.MatchString(program) {
		return launcher.MatchString(program)
	}
	args := plugin.Args
	if len(args) > 1 && args[0] == "-c" {
		args = args[1:]
	}
	return len(args) == 0 || strings.HasPrefix(args[0], "-")
}
