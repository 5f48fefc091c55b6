package storage_test

import (
	"testing"

	"github.com/corbel-sdk/corbel"
)

const namesFast = ofA + ", volumeAttributesClassName: fast"

func TestEBSLimits(t *testing.T) {
	run(t, "ebs-limits", cases{
		{Name: "750 needs only the baseline", Input: docs{with(ebs, `throughput: "750"`)}},
		{Name: "751 needs more, once for all claims", Input: docs{with(ebs, `throughput: "751"`), claim("9Gi", ofA)}, Want: docs{"751 MiB/s needs 3004 IOPS"}},
		{Name: "the most", Input: docs{with(ebs, `iops: "80000", throughput: "2000"`), claim("65536Gi", ofA)}},
		{Name: "too fast", Input: docs{with(ebs, `iops: "80000", throughput: "2001"`)}, Want: docs{"125 to 2000"}},
		{Name: "the size caps the IOPS", Input: docs{with(ebs, `iops: "8000", throughput: "2000"`), claim("10Gi", ofA)}, Want: docs{"requests.storage: .*has 5000"}},
		{Name: "too large", Input: docs{with(ebs, "type: gp2"), claim("17Ti", ofA)}, Want: docs{"17408 GiB is out of range"}},
		{Name: "too small", Input: docs{with(auto, "type: st1"), claim("100Gi", ofA)}, Want: docs{"125 to 16384"}},
		{Name: "no IOPS", Input: docs{with(ebs, "type: io2")}, Want: docs{"io2 needs IOPS"}},
		{Name: "the attributes have them", Input: docs{with(ebs, "type: io2"), claim("9Gi", namesFast), attributes("v1", `iops: "500"`)}},
		{Name: "both", Input: docs{with(ebs, `IOPS: "4000", iopspergb: "5"`)}, Want: docs{"parameters.iopspergb: both"}},
		{Name: "too few", Input: docs{with(ebs, `type: io1, iopsPerGB: "10"`), claim("5Gi", ofA)}, Want: docs{"50 IOPS is below the 100"}},
		{Name: "and raised", Input: docs{with(ebs, `type: io1, iopsPerGB: "10", allowAutoIOPSPerGBIncrease: "true"`), claim("5Gi", ofA)}},
		{Name: "attributes keep the volume's IOPS", Input: docs{attributes("v1", `type: gp3, throughput: "1000"`)}},
		{Name: "attributes by themselves", Input: docs{attributes("v1", `type: gp3, iops: "3000", throughput: "1000"`)}, Want: docs{"needs 4000 IOPS"}},
		{Name: "a variable", Input: docs{with(ebs, `iops: "${IOPS}", throughput: "1000"`)}},
	})
}

func TestEBSSettings(t *testing.T) {
	run(t, "ebs-iops-capped", cases{
		{Name: "the baseline at any size", Input: docs{with(ebs, `iops: "3000"`), claim("1Gi", ofA)}},
		{Name: "above the type's", Input: docs{with(ebs, `type: io1, iops: "70000"`), claim("2Ti", ofA)}, Want: docs{"parameters.iops: .*64000 that io1 allows;"}},
		{Name: "by attributes", Input: docs{class(ebs, ""), claim("10Gi", namesFast), attributes("v1", `iops: "6000"`)}, Want: docs{"at least 12Gi"}},
	})
	run(t, "gp3-params-without-type", cases{
		{Name: "a CSI class is gp3", Input: docs{with(ebs, `iops: "4000", throughput: "250"`)}},
		{Name: "in-tree", Input: docs{with(inTree, `iops: "4000", throughput: "250"`)}, Want: docs{"no type"}},
		{Name: "IOPS of a hard disk", Input: docs{with(ebs, `type: st1, iops: "500"`)}, Want: docs{"st1 takes none"}},
		{Name: "attributes of gp3", Input: docs{class(ebs, ""), claim("99Gi", namesFast), attributes("v1", `iops: "4000"`)}},
		{Name: "attributes of gp2", Input: docs{with(ebs, "type: gp2"), claim("99Gi", namesFast), attributes("v1", `iops: "4000"`)}, Want: docs{"gp2 takes none"}},
	})
	run(t, "gp2-burst", cases{
		{Name: "999", Input: docs{with(inTree, "type: gp2"), claim("999Gi", ofA)}, Want: docs{"to 2997 IOPS"}},
		{Name: "1000", Input: docs{with(ebs, "type: gp2"), claim("1000Gi", ofA)}},
		{Name: "changed since", Input: docs{with(ebs, "type: gp2"), claim("10Gi", namesFast), attributes("v1", "type: gp3")}},
		{Name: "perhaps changed since", Input: docs{with(ebs, "type: gp2"), claim("10Gi", namesFast)}},
	})
	run(t, "unencrypted", cases{
		{Name: "a key", Input: docs{with(ebs, "kmskeyid: a")}},
		{Name: "Auto Mode", Input: docs{with(auto, `encrypted: "false"`)}, Want: docs{"does not encrypt"}},
		{Name: "the class that EKS makes", Input: docs{with(inTree, "type: gp2")}},
	})
}

func TestInstanceCeiling(t *testing.T) {
	on := func(types ...string) corbel.Facts {
		return corbel.Facts{NodePools: []corbel.NodePool{{InstanceTypes: types}}}
	}
	one := func(parameters string) docs { return docs{with(ebs, parameters), claim("100Gi", ofA), pod(usesData)} }
	two := func(parameters string) docs {
		const template = "spec: {resources: {requests: {storage: 100Gi}}, " + ofA + "}"
		return docs{with(ebs, parameters), workload("StatefulSet", mountsData, "volumeClaimTemplates: [{metadata: {name: a}, "+template+"}, {metadata: {name: b}, "+template+"}]")}
	}
	run(t, "instance-ceiling", cases{
		{Name: "nothing is paid for", Input: two("type: gp3"), Facts: on("m5.large")},
		{Name: "the sum", Input: two(`iops: "4000"`), Facts: on("m5.xlarge"), Want: docs{"8000 IOPS, and m5.xlarge sustains 6000"}},
		{Name: "throughput", Input: one(`throughput: "250"`), Facts: on("m5.large", "m5.xlarge"), Want: docs{"250 MiB/s, and m5.xlarge sustains 137"}},
		{Name: "one type keeps up", Input: one(`throughput: "250"`), Facts: on("m5.large", "m5.2xlarge")},
		{Name: "types unknown", Input: one(`iops: "9000"`), Lacks: "instance types"},
		{Name: "ceiling unknown", Input: one(`iops: "9000"`), Facts: on("m5.large", "m99.large"), Lacks: "m99.large"},
	})
}
