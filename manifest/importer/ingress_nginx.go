package importer

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const nginx = "nginx.ingress.kubernetes.io/"

var (
	// stripsPrefix is ingress-nginx's way to take a prefix off, with a target that ends in $2.
	stripsPrefix = regexp.MustCompile(`^(/[\w/-]+)\(/\|\$\)\(\.\*\)$`)
	// guardsAccess finds the annotations without which more clients get in.
	guardsAccess = regexp.MustCompile(`auth|(white|allow|deny|block)list|snippet|middlewares|modsecurity|waf|inbound-cidrs|security-groups|scheme|limit-`)
)

func (in *ingress) isNginx() bool {
	return strings.Contains(in.class, "nginx") || slices.ContainsFunc(tree.Keys(in.Annotations), func(key string) bool { return strings.HasPrefix(key, nginx) })
}

// redirects reports whether a host with a certificate is served only over HTTPS.
func (in *ingress) redirects() bool {
	forced := in.annotation(nginx+"force-ssl-redirect") == "true"
	return in.annotation(nginx+"ssl-redirect") != "false" && in.isNginx() || forced
}

func (in *ingress) rule(p networkingv1.HTTPIngressPath, to gateway.Backend) gateway.Rule {
	path, target := cmp.Or(p.Path, "/"), in.annotation(nginx+"rewrite-target")
	patterns := in.annotation(nginx+"use-regex") == "true" || target != ""
	rewrite := gateway.Rewrite{Host: in.annotation(nginx + "upstream-vhost")}
	match := gateway.Prefix(path)
	stripped := stripsPrefix.FindStringSubmatch(path)
	switch kind := ptr.Deref(p.PathType, networkingv1.PathTypeImplementationSpecific); {
	case stripped != nil && strings.HasSuffix(target, "/$2") && strings.Count(target, "$") == 1:
		match, rewrite.Prefix, target = gateway.Prefix(stripped[1]), cmp.Or(strings.TrimSuffix(target, "/$2"), "/"), ""
	case kind == networkingv1.PathTypeExact:
		match = gateway.Exact(path)
	case patterns && strings.ContainsAny(path, `*+?()[]|^$\`):
		match = gateway.Regex("(?i)" + path + ".*") // nginx ignores case, and anchors only the start.
		in.remarks = append(in.remarks, "the path "+path+" is now a regular expression, which implementations rank differently; test it")
	case kind != networkingv1.PathTypePrefix && path != "/" && path != "/*":
		match = gateway.Prefix(strings.TrimSuffix(path, "/*"))
		in.remarks = append(in.remarks, "the path "+path+" was ImplementationSpecific, and is now a prefix of whole segments; confirm that")
	case path == "/*" && kind != networkingv1.PathTypePrefix:
		match = gateway.Prefix("/")
	}
	if strings.Contains(target, "$") {
		delete(in.used, nginx+"rewrite-target")
		in.remarks = append(in.remarks, "the path "+path+" is not rewritten, as Gateway API has no captures; use a filter of your implementation")
	} else {
		rewrite.Path = target
	}
	if patterns && match.Path != "/" && string(match.PathType) != regex {
		in.remarks = append(in.remarks, "nginx matched "+path+" as a pattern that ignores case, and the route does not; confirm that")
	}
	if rewrite == (gateway.Rewrite{}) {
		return match.To(to)
	}
	return match.To(to).With(rewrite)
}

// foldCanaries moves each canary into the rules that it shadows, and returns the Ingresses that were converted.
func (j *job) foldCanaries(all []*ingress) []*ingress {
	isCanary := func(in *ingress) bool { return in.annotation(nginx+"canary") == "true" }
	converted := slices.DeleteFunc(slices.Clone(all), isCanary)
	for _, canary := range slices.DeleteFunc(all, func(in *ingress) bool { return !isCanary(in) }) {
		var folds []func()
		wanted := 0
		for _, s := range canary.sites {
			for _, rule := range s.rules {
				wanted++
				if stable, i := shadowed(converted, canary.Namespace, s.host, rule); stable != nil {
					folds = append(folds, func() { canary.fold(stable, i, rule.Backends[0]) })
				}
			}
		}
		if len(folds) < wanted {
			j.toDo(canary.item, "", "it stays an Ingress: it is a canary, and no other in its namespace has its host and path; add it to that route by weight")
			continue
		}
		for _, fold := range folds {
			fold()
		}
		canary.sites, converted = nil, append(converted, canary)
	}
	return converted
}

func shadowed(among []*ingress, namespace, host string, rule gateway.Rule) (*site, int) {
	for _, in := range among {
		for _, s := range in.sites {
			i := slices.IndexFunc(s.rules, func(r gateway.Rule) bool { return reflect.DeepEqual(r.Matches, rule.Matches) && len(r.Backends) == 1 })
			if in.Namespace == namespace && s.host == host && i >= 0 {
				return s, i
			}
		}
	}
	return nil, 0
}

func (in *ingress) fold(s *site, i int, next gateway.Backend) {
	stable := s.rules[i]
	if header := in.annotation(nginx + "canary-by-header"); header != "" {
		when := func(value gateway.Param, to gateway.Backend) {
			match := stable.Matches[0]
			match.Headers = []gateway.Param{value}
			s.rules = append(s.rules, match.To(to).With(stable.Filters...))
		}
		switch value, pattern := in.annotation(nginx+"canary-by-header-value"), in.annotation(nginx+"canary-by-header-pattern"); {
		case value != "":
			when(gateway.Param{Name: header, Value: value}, next)
		case pattern != "":
			when(gateway.Param{Name: header, Value: ".*(?:" + pattern + ").*", Regex: true}, next)
		default:
			when(gateway.Param{Name: header, Value: "always"}, next)
			when(gateway.Param{Name: header, Value: "never"}, stable.Backends[0])
		}
	}
	weight, errWeight := strconv.ParseInt(cmp.Or(in.annotation(nginx+"canary-weight"), "0"), 10, 32)
	total, errTotal := strconv.ParseInt(cmp.Or(in.annotation(nginx+"canary-weight-total"), "100"), 10, 32)
	if errWeight != nil || errTotal != nil || weight < 0 || weight > total {
		delete(in.used, nginx+"canary-weight")
	} else if weight > 0 {
		s.rules[i].Backends = []gateway.Backend{stable.Backends[0].Weight(int32(total) - int32(weight)), next.Weight(int32(weight))}
	}
}

// report lists all of a converted Ingress that its routes do not have.
func (j *job) report(in *ingress) {
	for _, key := range tree.Keys(in.Annotations) {
		if at := tree.Join("metadata", "annotations", key); !in.used[key] && guardsAccess.MatchString(key) {
			j.toDo(in.item, corbel.Path(at), "the annotation %s is not carried over, and may guard access; add a policy of your implementation before you apply", key)
		} else if !in.used[key] {
			j.toDo(in.item, corbel.Path(at), "the annotation %s is not carried over; see whether your implementation has a policy for it", key)
		}
	}
	for _, remark := range slices.Compact(in.remarks) {
		j.toDo(in.item, "", "%s", remark)
	}
}
