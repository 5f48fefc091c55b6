package corefile

import (
	"slices"
	"strings"
)

// Since is the first CoreDNS that has the multicluster option.
const Since = "1.12.2"

const option = "multicluster"

// Support is how far a Corefile goes towards answering for ServiceImports in a zone. It needs both.
type Support struct {
	// Zone is whether the kubernetes plugin lists the zone, and Option whether its multicluster option does.
	Zone, Option bool
}

// Supports returns what every kubernetes plugin that gets the zone's queries has.
func Supports(text, zone string) (Support, error) {
	stanzas, err := stanzasFor(text, zone)
	all := Support{err == nil, err == nil}
	for _, s := range stanzas {
		all.Zone, all.Option = all.Zone && s.hasZone(zone), all.Option && s.hasOption(zone)
	}
	return all, err
}

// Zones returns those that any multicluster option lists.
func Zones(text string) []string {
	top, _ := parse(text)
	var zones []string
	for _, s := range serversOf(top) {
		if plugin := find(s.plugins, "kubernetes"); plugin != nil && find(plugin.block, option) != nil {
			for _, w := range find(plugin.block, option).args() {
				zones = append(zones, zoneOf(w))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(zones)))
}

// Reloads reports whether CoreDNS takes up a change to the file by itself.
func Reloads(text string) bool {
	top, _ := parse(text)
	return slices.ContainsFunc(serversOf(top), func(s server) bool { return find(s.plugins, "reload") != nil })
}

// zones are the plugin's own, or else its server's.
func (s stanza) zones() []word {
	if len(s.args()) > 0 {
		return s.args()
	}
	return s.server.keys
}

func (s stanza) hasZone(zone string) bool { return indexOf(s.zones(), zone) >= 0 }

func (s stanza) hasOption(zone string) bool {
	listed := find(s.block, option)
	return listed != nil && indexOf(listed.args(), zone) >= 0
}

// A splice replaces some bytes.
type splice struct {
	start, end int
	with       string
}

func insert(at int, text string) splice { return splice{at, at, text} }

// apply keeps the order of splices at one place.
func apply(text string, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	for _, s := range slices.Backward(splices) {
		text = text[:s.start] + s.with + text[s.end:]
	}
	return text
}

// AddZone returns the text with what it lacks of [Support].
func AddZone(text, zone string) (string, error) {
	stanzas, err := stanzasFor(text, zone)
	var splices []splice
	for _, s := range stanzas {
		if !s.hasZone(zone) {
			splices = append(splices, s.addZone(zone))
		}
		if !s.hasOption(zone) {
			splices = append(splices, s.addOption(text, zone)...)
		}
	}
	return apply(text, splices), err
}

func (s stanza) addZone(zone string) splice {
	// The first zone that is not a reverse one names the Services, so it stays first.
	for _, w := range s.args() {
		if !strings.HasSuffix(zoneOf(w), ".arpa") && !strings.Contains(w.text, "/") {
			return insert(w.end, " "+zone)
		}
	}
	var implied strings.Builder
	if len(s.args()) == 0 {
		for _, key := range s.server.keys {
			implied.WriteString(" " + zoneOf(key) + ".")
		}
	}
	return insert(s.last().end, implied.String()+" "+zone)
}

func (s stanza) addOption(text, zone string) []splice {
	if listed := find(s.block, option); listed != nil {
		return []splice{insert(listed.last().end, " "+zone)}
	}
	newline := "\n"
	if own, _, _ := strings.Cut(text[s.last().end:], "\n"); strings.HasSuffix(own, "\r") {
		newline = "\r\n"
	}
	outer := indentAt(text, s.words[0].start)
	inner := outer + "    "
	if strings.Contains(outer, "\t") {
		inner = outer + "\t"
	}
	if len(s.block) > 0 && s.block[0].words[0].line != s.opening.line {
		inner = indentAt(text, s.block[0].words[0].start)
	}
	line := newline + inner + option + " " + zone
	if s.opening == nil {
		end, _ := restOfLine(text, s.last().end)
		return []splice{insert(s.last().end, " {"), insert(end, line+newline+outer+"}")}
	}
	end, isFree := restOfLine(text, s.opening.end)
	if !isFree {
		line += newline + outer
	}
	return []splice{insert(end, line)}
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

func indentAt(text string, at int) string {
	line := text[lineStart(text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// restOfLine returns the end of the line, if no more than a comment comes before it. Otherwise it stays where it is.
func restOfLine(text string, at int) (end int, isFree bool) {
	rest, _, _ := strings.Cut(text[at:], "\n")
	if trimmed := strings.TrimSpace(rest); trimmed != "" && trimmed[0] != '#' {
		return at, false
	}
	return at + len(strings.TrimSuffix(rest, "\r")), true
}

// RemoveZone takes back what [AddZone] did to the original, and keeps every change made since.
func RemoveZone(text, zone, original string) (string, error) {
	if added, err := AddZone(original, zone); err == nil && added == text {
		return original, nil
	}
	if !slices.Contains(Zones(text), zone) {
		_, err := parse(text)
		return text, err
	}
	had, _ := Supports(original, zone)
	stanzas, err := stanzasFor(text, zone)
	var splices []splice
	for _, s := range stanzas {
		// With the option and no zone, CoreDNS would not start.
		if at := indexOf(s.args(), zone); at >= 0 && !had.Zone && !had.Option {
			splices = append(splices, splice{s.words[at].end, s.words[at+1].end, ""})
		}
		if s.hasOption(zone) && !had.Option {
			splices = append(splices, removeArg(text, find(s.block, option), zone))
		}
	}
	return apply(text, splices), err
}

// removeArg takes the statement with its last argument, and the line if that leaves it blank.
func removeArg(text string, s *statement, zone string) splice {
	if at := indexOf(s.args(), zone); len(s.args()) > 1 {
		return splice{s.words[at].end, s.words[at+1].end, ""}
	}
	start, end := s.words[0].start, s.last().end
	rest, _, ended := strings.Cut(text[end:], "\n")
	if ended && strings.TrimSpace(text[lineStart(text, start):start]+rest) == "" {
		return splice{lineStart(text, start), end + len(rest) + 1, ""}
	}
	return splice{start, end, ""}
}
