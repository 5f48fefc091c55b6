package node

import (
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// A Format is that of user data.
type Format string

// The formats.
const (
	MIME   Format = "MIME"
	TOML   Format = "TOML"
	Script Format = "a script"
	YAML   Format = "YAML"
)

var (
	mimeHeader  = regexp.MustCompile(`(?i)^(MIME-Version|Content-Type):`)
	tomlSetting = regexp.MustCompile(`(?m)^\s*(\[settings[.\]]|settings\.[\w."-]+\s*=)`)
)

// FormatOf tells user data's format by its looks.
func FormatOf(text string) Format {
	switch text = strings.TrimSpace(text); {
	case mimeHeader.MatchString(text):
		return MIME
	case strings.HasPrefix(text, "#!") && ParseTOML(text)["settings"] == nil: // To TOML that line is a comment.
		return Script
	case tomlSetting.MatchString(text):
		return TOML
	}
	return YAML
}

// Text in text is followed this deep, and read up to this size. EC2 takes 16 KiB of user data.
const deepest, longest = 4, 32 << 10

// mostWrites bounds the sysctls of one [Setup], as each is looked for in its text and among the others.
const mostWrites = 500

func (s *Setup) readFile(at place, name, text string, depth int) {
	switch dir := path.Base(path.Dir(name)); {
	case dir == "sysctl.d" || name == "/etc/sysctl.conf":
		s.readSysctlFile(at, path.Base(name), text)
	case dir == "modules-load.d" || name == "/etc/modules":
		s.Modules = append(s.Modules, settingLines(text)...)
	case dir == "tmpfiles.d":
		for _, line := range settingLines(text) {
			if words := strings.Fields(line); len(words) == 7 && words[0] == "w" {
				s.writeFile(at, words[1], words[6], depth)
			}
		}
	default:
		known := len(s.kubelets)
		s.readData(at, text, depth)
		if name == kubelet.KubeadmFile || strings.HasPrefix(path.Base(name), "kubeletconfiguration") {
			for i := known; i < len(s.kubelets); i++ {
				s.kubelets[i].Merges = false // kubeadm's own file lists no signals.
			}
		}
	}
}

func settingLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *Setup) readSysctlFile(at place, file, text string) {
	s.ForHostPods = s.ForHostPods || strings.Contains(text, sysctl.HostPodsNote)
	for _, line := range settingLines(text) {
		line, optional := strings.CutPrefix(line, "-")
		if name, value, assigns := strings.Cut(line, "="); assigns && s.hasRoom() {
			if name = strings.TrimSpace(name); sysctl.Of(name).Type == sysctl.Numbers {
				value, _, _ = strings.Cut(sysctl.Tidy(value), " #") // The kernel reads no further than its numbers.
			}
			s.write(Sysctl{Name: name, Value: value, At: at.find(name), File: file, Optional: optional})
		}
	}
}

func (s *Setup) hasRoom() bool {
	s.writes++
	return s.writes <= mostWrites
}

// IsTemplate reports whether a name or a value is filled in later, by a shell, Flux or Helm.
func IsTemplate(text string) bool { return strings.ContainsAny(text, "${`") }

// write keeps the last value of a key. One that is filled in later, as by a template, is left out.
func (s *Setup) write(w Sysctl) {
	w.Name, w.Value = sysctl.Normal(strings.TrimSpace(w.Name)), sysctl.Of(strings.TrimSpace(w.Name)).Printed(w.Value)
	s.forget(w.Name)
	if !IsTemplate(w.Name + w.Value) {
		s.Sysctls = append(s.Sysctls, w)
	}
}

func (s *Setup) readData(at place, text string, depth int) {
	if depth > deepest || len(text) > longest {
		s.LoadsMore = true
		return
	}
	s.ForHostPods = s.ForHostPods || strings.Contains(text, sysctl.HostPodsNote)
	switch FormatOf(text) {
	case MIME:
		s.readMIME(at, text, depth)
	case Script:
		scanner{setup: s, depth: depth}.script(word{text: text, place: at, nested: true})
	case TOML:
		s.readBottlerocket(at, text)
	case YAML:
		for _, document := range documents(text) {
			s.readCloudConfig(at, document, depth)
			s.readTalos(at, document)
			s.readDocument(document, false, at.field)
			for _, patch := range tree.Texts(document["kubeadmConfigPatches"]) {
				s.readKindPatch(at, patch)
			}
		}
	}
}

func documents(text string) (found []tree.Map) {
	parsed, _ := yamldoc.Parse("", []byte(text)) // What cannot be read says nothing.
	for _, document := range parsed {
		if fields, isMap := document.Value.(tree.Map); isMap {
			found = append(found, fields)
		}
	}
	return found
}

func (s *Setup) readMIME(at place, text string, depth int) {
	message, err := mail.ReadMessage(strings.NewReader(strings.TrimSpace(text) + "\n"))
	if err != nil {
		return
	}
	_, parameters, _ := mime.ParseMediaType(message.Header.Get("Content-Type")) // With no boundary there are no parts.
	for parts := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := parts.NextPart()
		if err != nil {
			return
		}
		var content io.Reader = part
		if strings.EqualFold(part.Header.Get("Content-Transfer-Encoding"), "base64") {
			content = base64.NewDecoder(base64.StdEncoding, part)
		}
		body, _ := io.ReadAll(content) // A last part that is not closed counts as far as it goes.
		s.readData(at, string(body), depth+1)
	}
}

func (s *Setup) readCloudConfig(at place, config tree.Map, depth int) {
	for _, file := range tree.As[[]any](config, "write_files") {
		if tree.As[string](file, "encoding") == "" {
			s.readFile(at, tree.As[string](file, "path"), tree.As[string](file, "content"), depth+1)
		} else {
			s.LoadsMore = true
		}
	}
	for _, list := range []string{"bootcmd", "runcmd"} {
		for _, command := range tree.As[[]any](config, list) {
			var words []word
			for _, text := range tree.Texts(command) {
				words = append(words, word{text: text, place: at, nested: true})
			}
			scanner{setup: s, depth: depth}.command(words)
			scanner{setup: s, depth: depth}.script(word{text: tree.As[string](command), place: at, nested: true})
		}
	}
}

func (s *Setup) readTalos(at place, document tree.Map) {
	machine := tree.As[tree.Map](document, "machine")
	s.readTable(at, tree.As[tree.Map](machine, "sysctls"))
	for name, value := range tree.As[tree.Map](machine, "sysfs") {
		s.writeFile(at, "/sys/"+sysctl.Path(name), tree.Format(value), 0)
	}
	for _, module := range tree.As[[]any](machine, "kernel", "modules") {
		s.Modules = append(s.Modules, tree.As[string](module, "name"))
	}
	config, args := tree.As[tree.Map](machine, "kubelet", "extraConfig"), tree.As[any](machine, "kubelet", "extraArgs")
	if document["apiVersion"] == "v1alpha1" && document["kind"] == "KubeletConfig" {
		config, args = tree.As[tree.Map](document, "config"), document["extraArgs"]
	}
	if config = tree.Overlay(config, fieldsOf(extraArgs(args), kubeletFlags)); len(config) > 0 {
		s.kubelets = append(s.kubelets, Config{Written: config, Made: corbel.Talos, At: at.field})
	}
}

func (s *Setup) readTable(at place, sysctls tree.Map) {
	for _, name := range tree.Keys(sysctls) {
		if _, isTable := sysctls[name].(tree.Map); !isTable && s.hasRoom() {
			s.write(Sysctl{Name: name, Value: strings.Trim(tree.Format(sysctls[name]), `"`), At: at.find(name)})
		}
	}
}

// ParseTOML returns nil for text that is something else.
func ParseTOML(text string) tree.Map {
	parsed := tree.Map{}
	// The parser goes as deep as the brackets and the dots do.
	if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, ".") > 2000 || toml.Unmarshal([]byte(text), &parsed) != nil {
		return nil
	}
	return parsed
}

func (s *Setup) readBottlerocket(at place, text string) {
	parsed := ParseTOML(text)
	if parsed == nil {
		return
	}
	settings, _ := tree.MapFrom(parsed["settings"]) // Anything but a table holds no settings.
	if s.OS == "" {
		s.OS = corbel.Bottlerocket
	}
	s.readTable(at, tree.As[tree.Map](settings, "kernel", "sysctl"))
	modules := tree.As[tree.Map](settings, "kernel", "modules")
	for _, name := range tree.Keys(modules) {
		if tree.As[bool](modules, name, "autoload") {
			s.Modules = append(s.Modules, name)
		}
	}
	boot := func(name string) string { return tree.As[string](settings, "boot", "kernel-parameters", name, "0") }
	if mode := boot("transparent_hugepage"); mode != "" {
		s.writeFile(at, "/sys/"+sysctl.THPFile, mode, 0)
	}
	if pages := boot("hugepages"); pages != "" && boot("default_hugepagesz") == "1G" {
		s.writeFile(at, "/sys/"+sysctl.GiantPagesFile, pages, 0)
	}
	config := tree.Map{}
	for field, key := range kubelet.BottlerocketKeys {
		if value, set := tree.Get(settings, "kubernetes", key); set {
			tree.Set(config, tree.Split(field), value)
		}
	}
	byNode := tree.As[tree.Map](settings, "kubernetes", kubelet.BottlerocketNUMA)
	for _, name := range tree.Keys(byNode) {
		if number, err := strconv.ParseInt(name, 10, 32); err == nil && tree.As[bool](byNode, name, "enabled") {
			config["reservedMemory"] = append(tree.As[[]any](config, "reservedMemory"), tree.Map{"numaNode": number, "limits": byNode[name]})
		}
	}
	if config["reservedMemory"] == nil {
		delete(config, "memoryManagerPolicy") // Bottlerocket then leaves it out.
	}
	if len(config) > 0 {
		s.kubelets = append(s.kubelets, Config{Written: config, At: at.field})
	}
}

const nodeConfigFields = "spec.kubelet.config."

// readDocument takes a configuration, which is whole unless it is laid over one that the node has.
func (s *Setup) readDocument(document tree.Map, whole bool, at func(field string) rule.Location) {
	switch tree.As[string](document, "kind") {
	case gvk.KubeletConfig.Kind:
		s.kubelets = append(s.kubelets, Config{Written: document, Whole: whole, Merges: !whole, At: at})
	case gvk.KubeProxyConfig.Kind:
		s.proxies = append(s.proxies, Config{Written: document, Whole: true, At: at})
	case gvk.NodeConfig.Kind:
		s.OS = corbel.AL2023
		written := tree.Overlay(tree.As[tree.Map](document, "spec", "kubelet", "config"), fieldsOf(flagsIn(tree.Texts(tree.As[any](document, "spec", "kubelet", "flags"))), kubeletFlags))
		s.kubelets = append(s.kubelets, Config{Written: written, At: func(field string) rule.Location { return at(strings.TrimSuffix(nodeConfigFields+field, ".")) }})
	}
}

func (s *Setup) readKindPatch(at place, patch string) {
	for _, document := range documents(patch) {
		switch config := (Config{Written: document, Made: corbel.Kind, At: at.field}); tree.As[string](document, "kind") {
		case gvk.KubeletConfig.Kind:
			s.kubelets = append(s.kubelets, config)
		case gvk.KubeProxyConfig.Kind:
			config.Whole = true
			s.proxies = append(s.proxies, config)
		default:
			if config.Written = kubeadmFlags(document); len(config.Written) > 0 {
				s.kubelets = append(s.kubelets, config)
			}
		}
	}
}
