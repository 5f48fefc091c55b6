package storage_test

import "testing"

func TestInvalidClaim(t *testing.T) {
	run(t, "invalid-claim", cases{
		{Name: "no size", Input: docs{claim("0", rwo)}, Want: docs{"asks for no size"}},
		{Name: "no mode", Input: docs{claim("1Gi", "storageClassName: a")}, Want: docs{"no access mode"}},
		{Name: "a patch", Input: docs{claim("1Gi", rwo), claim("2Gi", "")}},
		{Name: "two modes", Input: docs{claim("1Gi", "accessModes: [ReadWriteOncePod, ReadWriteOnce]")}, Want: docs{"with another mode"}},
		{
			Name: "a file system as a device", Want: docs{`initContainers\[0\].volumeDevices\[0\]: .*list it in volumeMounts`},
			Input: docs{claim("1Gi", rwo), pod(usesData + ", initContainers: [{name: b, volumeDevices: [{name: data}]}]")},
		},
	})
}

func TestRWXOnBlock(t *testing.T) {
	const many, raw = "storageClassName: a, " + rwx, "storageClassName: a, volumeMode: Block, " + rwx
	run(t, "rwx-on-block", cases{
		{Name: "the default class", Input: docs{defaultClass("a"), claim("9Gi", rwx)}, Want: docs{"disk for one node"}},
		{Name: "raw io2", Input: docs{with(ebs, "type: io2"), claim("9Gi", raw)}},
		{Name: "io2 with a file system", Input: docs{with(ebs, "type: io2"), claim("9Gi", many)}, Want: docs{"disk for one node"}},
		{Name: "raw gp3", Input: docs{class(ebs, ""), claim("9Gi", raw)}, Want: docs{"cannot attach gp3"}},
		{Name: "read-only", Input: docs{class(ebs, ""), claim("9Gi", "storageClassName: a, accessModes: [ReadOnlyMany]")}, Want: docs{"ReadOnlyMany"}},
		{Name: "a shared Azure disk", Input: docs{class("disk.csi.azure.com", ""), claim("9Gi", raw)}},
		{Name: "it binds to a share", Input: docs{class(ebs, ""), claim("9Gi", many), volume("v", many+", nfs: {server: a, path: /}")}},
		{Name: "each node's own", Input: docs{claim("9Gi", rwx+", volumeName: v"), volume("v", "csi: {driver: "+ebs+", volumeHandle: 'local-ebs://dev/xvdbz'}")}},
	})
}

func TestRWOShared(t *testing.T) {
	onEBS := func(kind, pod, rest string) docs {
		return docs{class(ebs, ""), claim("1Gi", ofA), workload(kind, usesData+pod, rest)}
	}
	three, onePod := workload("Deployment", usesData, "replicas: 3"), claim("1Gi", "accessModes: [ReadWriteOncePod]")
	run(t, "rwo-shared", cases{
		{Name: "replicas", Input: onEBS("Deployment", "", "replicas: 3, strategy: {type: Recreate}"), Want: docs{"^warning .*3 replicas"}},
		{Name: "a DaemonSet", Input: onEBS("DaemonSet", "", ""), Want: docs{"every node"}},
		{Name: "no replicas", Input: onEBS("Deployment", "", "replicas: 0")},
		{Name: "no surge", Input: onEBS("Deployment", "", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}")},
		{Name: "the old pod may stop", Input: onEBS("Deployment", "", "strategy: {rollingUpdate: {maxUnavailable: 100%}}")},
		{Name: "a StatefulSet stops first", Input: onEBS("StatefulSet", "", "")},
		{Name: "one node", Input: onEBS("Deployment", "", "replicas: 3"), Facts: pool(1)},
		{Name: "pinned", Input: onEBS("Deployment", ", nodeSelector: {kubernetes.io/hostname: a}", "")},
		{Name: "kept together", Input: onEBS("Deployment", ", affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a}]}}", "")},
		{Name: "a local volume", Input: docs{class("rancher.io/local-path", ""), claim("1Gi", ofA), three}},
		{Name: "nothing is attached", Input: docs{class(nfs, ""), claim("1Gi", ofA), three}},
		{Name: "the driver is unknown", Input: docs{claim("1Gi", ofA), workload("Deployment", usesData, "")}, Want: docs{"^info "}},
		{Name: "one pod", Input: docs{onePod, three}, Facts: pool(1), Want: docs{"^error "}},
		{Name: "one pod, rolling", Input: docs{onePod, workload("Deployment", usesData, "")}, Want: docs{"^warning .*Recreate"}},
	})
}

func TestNodeNameWithWait(t *testing.T) {
	pinned := pod(usesData + ", nodeName: a")
	run(t, "node-name-with-wait", cases{
		{Name: "immediate", Input: docs{class(ebs, ""), claim("1Gi", ofA), pinned}},
		{Name: "prebound", Input: docs{class(ebs, waits), claim("1Gi", ofA+", volumeName: v"), pinned}},
		{Name: "another pod is scheduled", Input: docs{class(ebs, waits), claim("1Gi", ofA), pinned, workload("Deployment", usesData, "")}},
		{Name: "a free volume does not help", Input: docs{class(ebs, waits), claim("1Gi", ofA), volume("v", ofA), pinned}, Want: docs{"sets nodeName"}},
	})
}

func TestStaticMismatch(t *testing.T) {
	const named, reserved = ", volumeName: v", ", claimRef: {namespace: shop, name: data}"
	handle := func(name, attributes string) string {
		return volume(name, rwo+", csi: {driver: "+s3+", volumeHandle: same, volumeAttributes: {"+attributes+"}}")
	}
	both := pod("volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: b, persistentVolumeClaim: {claimName: b}}]")
	run(t, "static-mismatch", cases{
		{Name: "too small", Input: docs{claim("11Gi", ofA+named), volume("v", ofA)}, Want: docs{"asks for 11Gi"}},
		{Name: "access", Input: docs{claim("1Gi", rwx+named), volume("v", rwo)}, Want: docs{"asks for ReadWriteMany"}},
		{Name: "volume mode", Input: docs{claim("1Gi", rwo+named+", volumeMode: Block"), volume("v", rwo)}, Want: docs{"volumeMode Block"}},
		{Name: "class", Input: docs{claim("1Gi", ofA+named), volume("v", rwo)}, Want: docs{`has the class "a"`}},
		{Name: "the default is unknown", Input: docs{claim("1Gi", rwo+named), volume("v", ofA)}},
		{Name: "another's", Input: docs{claim("1Gi", rwo+named), volume("v", rwo+", claimRef: {namespace: bank, name: data}")}, Want: docs{"reserved for bank/data"}},
		{Name: "reserved, and too small", Input: docs{claim("11Gi", rwo), volume("v", rwo+reserved)}, Want: docs{"asks for 11Gi"}},
		{Name: "reserved, of any class", Input: docs{claim("1Gi", ofA), volume("v", rwo+reserved)}},
		{Name: "each names the other", Input: docs{claim("11Gi", ofA+named), volume("v", rwx+reserved)}},
		{Name: "a selector", Input: docs{claim("1Gi", ofA+", selector: {matchLabels: {a: b}}"), volume("v", ofA)}, Want: docs{"^warning .*no volume"}},
		{Name: "that matches", Input: docs{claim("1Gi", ofA+", selector: {matchLabels: {a: b}}"), volume("v, labels: {a: b}", ofA)}},
		{Name: "one share, twice", Input: docs{handle("v", ""), handle("w", "")}},
		{Name: "one handle, two buckets", Input: docs{handle("v", "bucketName: a"), handle("w", "bucketName: b")}, Want: docs{"^warning .*same volumeHandle"}},
		{
			Name: "in one pod", Want: docs{"^error .*same volumeHandle"},
			Input: docs{handle("v", ""), handle("w", ""), namedClaim("a", "1Gi", rwo+named), namedClaim("b", "1Gi", rwo+", volumeName: w"), both},
		},
	})
}

func TestPVNoAffinity(t *testing.T) {
	const disk = "csi: {driver: " + ebs + ", volumeHandle: vol-0a}"
	run(t, "pv-no-affinity", cases{
		{Name: "two zones", Input: docs{volume("v", disk)}, Facts: pool(0, "a", "b"), Want: docs{"^warning "}},
		{Name: "one zone", Input: docs{volume("v", disk)}, Facts: pool(0, "a")},
		{Name: "a label will do", Input: docs{volume("v, labels: {topology.kubernetes.io/zone: a}", disk)}, Facts: pool(0, "a", "b")},
		{Name: "zones unknown", Input: docs{volume("v", disk)}, Lacks: "zones"},
	})
}
