package change_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/change"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/manifest"
)

func TestFixtures(t *testing.T) { ruletest.Fixtures(t, change.Rules()...) }

func TestEdges(t *testing.T) {
	cilium := func(version, spec string) string { return ruletest.Helm("cilium", version, spec) }
	service := func(spec string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {" + spec + "}}"
	}
	pods := func(ranges string) string {
		return "{apiVersion: corbel.dev/v1, kind: Bundle, facts: {network: {pods: [" + ranges + "]}}}"
	}
	object := func(group, kind, name, spec string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", group, kind, name, spec)
	}
	tenant := func(name, ranges string) string {
		return cilium("1.20.5", "values: {ipam: {mode: multi-pool}}") + "\n---\n" + object("cilium.io/v2alpha1", "CiliumPodIPPool", name, "ipv4: {maskSize: 24, cidrs: ["+ranges+"]}")
	}
	balancers := func(blocks string) string {
		return object("cilium.io/v2", "CiliumLoadBalancerIPPool", "a", "blocks: ["+blocks+"]")
	}
	calico := func(pools string) string {
		return object("operator.tigera.io/v1", "Installation", "default", "calicoNetwork: {ipPools: ["+pools+"]}")
	}
	inUse := []string{"change/range-in-use"}
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"a wider declared range":         {pods("10.64.0.0/16"), pods("10.64.0.0/14"), nil},
		"a narrower declared range":      {pods("10.64.0.0/14"), pods("10.64.0.0/16"), []string{"change/range-in-use"}},
		"a range that becomes unknown":   {pods("10.64.0.0/14"), pods(""), nil},
		"leaving the default pool":       {cilium("1.20.5", ""), cilium("1.20.5", "values: {ipam: {operator: {clusterPoolIPv4PodCIDRList: [172.20.0.0/16]}}}"), []string{"change/range-in-use"}},
		"another IPAM mode":              {cilium("1.20.5", ""), cilium("1.20.5", "values: {ipam: {mode: kubernetes}}"), []string{"change/cilium-mode"}},
		"stating what ENI implied":       {cilium("1.20.5", "values: {eni: {enabled: true}}"), cilium("1.20.5", "values: {eni: {enabled: true}, routingMode: native}"), nil},
		"values that were not seen":      {cilium("1.20.5", "valuesFrom: [{kind: Secret, name: a}]"), cilium("1.20.5", "values: {routingMode: native}"), nil},
		"a downgrade by two":             {cilium("1.20.5", ""), cilium("1.18.0", ""), []string{"change/skipped-minor"}},
		"a tenant that grows":            {tenant("a", "10.1.0.0/20"), tenant("a", "10.1.0.0/20, 10.2.0.0/20"), nil},
		"a tenant that moves":            {tenant("a", "10.1.0.0/20"), tenant("a", "10.2.0.0/20"), inUse},
		"a tenant that leaves":           {tenant("a", "10.1.0.0/20"), tenant("b", "10.2.0.0/20"), nil},
		"load balancers written anew":    {balancers("{cidr: 192.0.2.0/28}"), balancers("{start: 192.0.2.0, stop: 192.0.2.7}, {cidr: 192.0.2.8/29}"), nil},
		"fewer load balancers":           {balancers("{cidr: 192.0.2.0/28}"), balancers("{cidr: 192.0.2.0/29}"), inUse},
		"a Calico pool in use":           {calico("{cidr: 10.1.0.0/16}, {cidr: 10.2.0.0/16}"), calico("{cidr: 10.2.0.0/16}"), inUse},
		"a Calico pool that was drained": {calico("{cidr: 10.1.0.0/16, disableNewAllocations: true}, {cidr: 10.2.0.0/16}"), calico("{cidr: 10.2.0.0/16}"), nil},
		"stating the tunnel's port":      {cilium("1.20.5", ""), cilium("1.20.5", "values: {tunnelPort: 8472}"), nil},
		"another port":                   {cilium("1.20.5", ""), cilium("1.20.5", "values: {tunnelPort: 4789}"), []string{"change/cilium-mode"}},
		"adding portmap":                 {cilium("1.20.5", ""), cilium("1.20.5", "values: {cni: {chainingMode: portmap}}"), nil},
		"a version range":                {cilium(">=1.0", ""), cilium("1.20.5", ""), nil},
		"pinning an assigned address":    {service(""), service("clusterIP: 10.96.0.9"), nil},
		"moving a pinned address":        {service("clusterIP: 10.96.0.8"), service("clusterIP: 10.96.0.9"), []string{"change/immutable-field"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, f := range check.Run(ruletest.Read(t, c.after), check.Options{NoBuiltIn: true, Rules: change.Rules(), Previous: ruletest.Read(t, c.before)}).Findings {
				got = append(got, f.Rule)
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func ExampleRules() {
	read := func(path string) *corbel.Bundle {
		bundle, err := manifest.Read(path)
		if err != nil {
			log.Fatal(err)
		}
		return bundle
	}
	options := check.Options{NoBuiltIn: true, Rules: change.Rules(), Previous: read("testdata/skipped-minor/previous")}
	for _, f := range check.Run(read("testdata/skipped-minor/bad"), options).Findings {
		fmt.Println(f.Message)
	}
	// Output: cilium goes from 1.18.4 to 1.20.5, skipping a minor version
}
