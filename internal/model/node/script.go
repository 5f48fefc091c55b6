package node

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A scanner follows shell commands as far as they are spelled out.
type scanner struct {
	setup *Setup
	depth int
	// confined and ownNetwork are as in a [Sysctl].
	confined, ownNetwork bool
}

// A word is one argument of a command.
type word struct {
	text string
	// dynamic words hold a variable or a substitution, after text.
	dynamic bool
	place   place
	// line is its line in the place, unless it is nested in some other text there.
	line   int
	nested bool
}

func (w word) at(needle string) rule.Location {
	if w.nested {
		return w.place.find(needle)
	}
	return w.place.line(w.line)
}

func (s *Setup) readContainers(w *workload.Workload) {
	pod := w.Pod.Spec
	mountsHost := slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil })
	for _, c := range podspec.Containers(w.Object.Unstructured) {
		var words []word
		for _, list := range []string{"command", "args"} {
			for i, arg := range tree.As[[]any](c.Fields, list) {
				words = append(words, word{text: tree.Format(arg), place: textAt(w.Object, slices.Concat(c.Steps, []string{list, strconv.Itoa(i)})...)})
				s.ForHostPods = s.ForHostPods || strings.Contains(tree.Format(arg), sysctl.HostPodsNote)
			}
		}
		// With a folder of the host, or its processes, there are other ways to /proc/sys.
		able := tree.As[bool](c.Fields, "securityContext", "privileged") || mountsHost || pod.HostPID || tree.As[string](c.Fields, "securityContext", "procMount") == "Unmasked"
		scanner{setup: s, confined: !able, ownNetwork: !pod.HostNetwork}.command(words)
	}
}

var (
	wrappers      = []string{"chroot", "nsenter", "sudo", "exec", "env", "busybox"}
	entersNetwork = regexp.MustCompile(`^(--net\b|--all$|-[a-zA-Z]*[na])`)
)

func (s scanner) command(words []word) {
	for i, w := range words {
		switch program := path.Base(w.text); {
		case program == "sysctl":
			optional := slices.ContainsFunc(words[i+1:], func(arg word) bool { return arg.text == "-e" || arg.text == "--ignore" })
			for _, arg := range words[i+1:] {
				if name, value, assigns := strings.Cut(arg.text, "="); assigns && !strings.HasPrefix(name, "-") {
					s.write(name, value, arg, optional)
				}
			}
			return
		case program == "modprobe":
			s.modprobe(words[i+1:])
			return
		case slices.Contains([]string{"sh", "bash", "ash", "dash"}, program):
			if flag := slices.IndexFunc(words[i:], isCommandFlag); flag >= 0 && i+flag+1 < len(words) {
				s.script(words[i+flag+1])
			}
			return
		case i == 0 && !slices.Contains(wrappers, program):
			return
		case entersNetwork.MatchString(w.text):
			s.ownNetwork = false
		}
	}
}

func (s scanner) modprobe(args []word) {
	if slices.ContainsFunc(args, func(arg word) bool { return arg.text == "-r" }) {
		return
	}
	for _, arg := range args {
		if s.setup.LoadsMore = s.setup.LoadsMore || arg.dynamic; !arg.dynamic && !strings.HasPrefix(arg.text, "-") && !strings.Contains(arg.text, "=") {
			s.setup.Modules = append(s.setup.Modules, arg.text)
		}
	}
}

func isCommandFlag(w word) bool {
	return strings.HasPrefix(w.text, "-") && !strings.HasPrefix(w.text, "--") && strings.Contains(w.text, "c")
}

func (s scanner) script(script word) {
	if s.depth++; script.dynamic || s.depth > deepest || len(script.text) > longest {
		return
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script.text), "")
	if err != nil {
		return
	}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if tee := script.call(node.Y); node.Op == syntax.Pipe {
				s.tee(tee, script.output(node.X))
			}
		case *syntax.Stmt:
			s.command(script.call(node))
			s.tee(script.call(node), script.input(node))
			for _, redirect := range node.Redirs {
				if redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut {
					s.redirect(script.literal(redirect.Word), script.output(node))
				}
			}
		}
		return true
	})
}

// literal returns a word of the script, as far as it is spelled out.
func (w word) literal(part *syntax.Word) word {
	result := word{place: w.place, nested: w.nested, line: w.line + int(part.Pos().Line()) - 1}
	static := slices.IndexFunc(part.Parts, isDynamic)
	if result.dynamic = static >= 0; result.dynamic {
		part = &syntax.Word{Parts: part.Parts[:static]}
	}
	// A nil Config is one that all goroutines share, and write to.
	result.text, _ = expand.Literal(&expand.Config{}, part) // With nothing to expand, it cannot fail.
	return result
}

func (w word) call(statement *syntax.Stmt) (words []word) {
	if call, is := statement.Cmd.(*syntax.CallExpr); is {
		for _, arg := range call.Args {
			words = append(words, w.literal(arg))
		}
	}
	return words
}

// input returns a statement's here-document.
func (w word) input(statement *syntax.Stmt) *word {
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			return new(w.literal(redirect.Hdoc))
		}
	}
	return nil
}

// output returns what an echo or a cat prints.
func (w word) output(statement *syntax.Stmt) *word {
	switch words := w.call(statement); {
	case len(words) == 1 && words[0].text == "cat":
		return w.input(statement)
	case len(words) == 2 && words[0].text == "echo":
		return &words[1]
	}
	return nil
}

func (s scanner) tee(words []word, content *word) {
	if i := slices.IndexFunc(words, func(w word) bool { return w.text == "tee" }); i == 0 || i == 1 {
		for _, target := range words[i+1:] {
			s.redirect(target, content)
		}
	}
}

func (s scanner) redirect(target word, content *word) {
	_, name, isSysctl := strings.Cut(target.text, "/proc/sys/")
	switch {
	case strings.Contains(target.text, "modules") && (target.dynamic || content == nil || content.dynamic):
		s.setup.LoadsMore = true
	case target.dynamic || content == nil:
	case isSysctl:
		s.write(name, content.text, *content, false)
	case !content.dynamic:
		s.setup.writeFile(content.place, target.text, content.text, s.depth)
	}
}

// writeFile takes a file of the node, which may be named through a mount.
func (s *Setup) writeFile(at place, name, text string, depth int) {
	if _, below, isSysfs := strings.Cut(name, "/sys/"); isSysfs {
		if s.Sysfs == nil {
			s.Sysfs = map[string]string{}
		}
		s.Sysfs[below] = strings.TrimSpace(text)
	} else if _, below, isConfig := strings.Cut(name, "/etc/"); isConfig && depth <= deepest {
		s.readFile(at, "/etc/"+below, text, depth+1)
	}
}

func isDynamic(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit, *syntax.SglQuoted:
		return false
	case *syntax.DblQuoted:
		return slices.ContainsFunc(part.Parts, isDynamic)
	}
	return true
}

func (s scanner) write(name, value string, at word, optional bool) {
	if name = strings.TrimSpace(name); at.dynamic {
		s.setup.forget(sysctl.Normal(name))
		return
	}
	s.setup.write(Sysctl{Name: name, Value: value, At: at.at(name), Optional: optional, Confined: s.confined, OwnNetwork: s.ownNetwork})
}

func (s *Setup) forget(name string) {
	s.Sysctls = slices.DeleteFunc(s.Sysctls, func(earlier Sysctl) bool { return earlier.Name == name })
}
