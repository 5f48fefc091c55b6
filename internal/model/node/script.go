package node

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
	// ownFiles says that what it writes to /etc stays in a container.
	ownFiles bool
	// optional says that a failure is passed over.
	optional bool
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
		// With a folder of the host, its processes or the right to mount, there are other ways to /proc/sys.
		security := tree.As[tree.Map](c.Fields, "securityContext")
		mounts := slices.ContainsFunc(tree.Texts(tree.As[any](security, "capabilities", "add")), func(name string) bool { return name == "ALL" || strings.HasSuffix(name, "SYS_ADMIN") })
		able := tree.As[bool](security, "privileged") || mountsHost || pod.HostPID || mounts || security["procMount"] == "Unmasked"
		scanner{setup: s, confined: !able, ownNetwork: !pod.HostNetwork, ownFiles: !mountsHost && !pod.HostPID}.command(words)
	}
	s.Serves = slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
		return !idle.MatchString(c.Image + " " + strings.Join(slices.Concat(c.Command, c.Args), " "))
	})
}

// idle matches the image and the command of a container that only keeps its pod.
var idle = regexp.MustCompile(`\b(pause|sleep|tail -f|sysctl)\b|/proc/sys/`)

var (
	wrappers      = []string{"chroot", "nsenter", "sudo", "exec", "env", "busybox"}
	entersNetwork = regexp.MustCompile(`^(--net\b|--all$|-[a-zA-Z]*[na])`)
)

func (s scanner) command(words []word) {
	for i, w := range words {
		switch program := path.Base(w.text); {
		case program == "sysctl":
			s.optional = s.optional || slices.ContainsFunc(words[i+1:], func(arg word) bool { return arg.text == "-e" || arg.text == "--ignore" })
			for _, arg := range words[i+1:] {
				if name, value, assigns := strings.Cut(arg.text, "="); assigns && !strings.HasPrefix(name, "-") {
					s.write(name, value, arg)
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
	mayFail := map[*syntax.Stmt]bool{}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if mayFail[node.X] = node.Op == syntax.OrStmt; node.Op == syntax.Pipe {
				s.tee(script.call(node.Y), script.output(node.X))
			}
		case *syntax.Stmt:
			s := s
			s.optional = s.optional || mayFail[node]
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
func (w word) literal(part *syntax.Word) word { return w.spelled(part, unescaped) }

var (
	unescaped = strings.NewReplacer("\\\n", "", `\\`, `\`, `\`, "")
	inQuotes  = strings.NewReplacer("\\\n", "", `\\`, `\`, `\"`, `"`, `\$`, "$", "\\`", "`")
	asWritten = strings.NewReplacer()
	echoed    = strings.NewReplacer(`\n`, "\n", `\t`, "\t")
)

func (w word) spelled(whole *syntax.Word, escapes *strings.Replacer) word {
	result := word{place: w.place, nested: w.nested, line: w.line + int(whole.Pos().Line()) - 1}
	var text strings.Builder
	var add func(parts []syntax.WordPart, escapes *strings.Replacer)
	add = func(parts []syntax.WordPart, escapes *strings.Replacer) {
		for i := 0; i < len(parts) && !result.dynamic; i++ {
			switch part := parts[i].(type) {
			case *syntax.Lit:
				text.WriteString(escapes.Replace(part.Value))
			case *syntax.SglQuoted:
				if part.Dollar {
					text.WriteString(echoed.Replace(part.Value))
				} else {
					text.WriteString(part.Value)
				}
			case *syntax.DblQuoted:
				add(part.Parts, inQuotes)
			default:
				result.dynamic = true
			}
		}
	}
	add(whole.Parts, escapes)
	result.text = text.String()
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
			return new(w.spelled(redirect.Hdoc, asWritten))
		}
	}
	return nil
}

// output returns what a cat, an echo or a printf with no arguments prints.
func (w word) output(statement *syntax.Stmt) *word {
	words := w.call(statement)
	switch {
	case len(words) == 1 && words[0].text == "cat":
		return w.input(statement)
	case len(words) == 2 && words[0].text == "printf" && !strings.Contains(words[1].text, "%"):
	case len(words) >= 2 && words[0].text == "echo":
		words = slices.DeleteFunc(words, func(arg word) bool { return arg.text == "-e" || arg.text == "-n" })
	default:
		return nil
	}
	if len(words) < 2 {
		return nil
	}
	printed := words[1]
	for _, more := range words[2:] {
		printed.text, printed.dynamic = printed.text+" "+more.text, printed.dynamic || more.dynamic
	}
	printed.text = echoed.Replace(printed.text)
	return &printed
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
		s.write(name, content.text, *content)
	case s.ownFiles && strings.HasPrefix(target.text, "/etc/"):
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

func (s scanner) write(name, value string, at word) {
	if name = strings.TrimSpace(name); at.dynamic {
		s.setup.forget(sysctl.Normal(name))
		return
	}
	if s.setup.hasRoom() {
		s.setup.write(Sysctl{Name: name, Value: value, At: at.at(name), Optional: s.optional, Confined: s.confined, OwnNetwork: s.ownNetwork})
	}
}

func (s *Setup) forget(name string) {
	s.Sysctls = slices.DeleteFunc(s.Sysctls, func(earlier Sysctl) bool { return earlier.Name == name })
}
