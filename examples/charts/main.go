// Command charts installs Prometheus and Kafka as plain charts, beside typed blocks for their storage.
//
// A need of one's own orders them: each chart brings the CRDs of the objects that follow it.
// It is the corbel command over that cluster: try "check", "graph" and "render".
package main

import (
	_ "embed"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/storage/ebs"
)

//go:embed kafka.yaml
var kafka string

type operator string

func (o operator) Need() string { return "the operator of " + string(o) }

func cluster() corbel.Cluster {
	claim := corbel.Values{"storageClassName": "data", "resources": corbel.Values{"requests": corbel.Values{"storage": "50Gi"}}}
	prometheus := corbel.Release{
		Name: "prometheus", Namespace: "monitoring", Chart: "kube-prometheus-stack", Version: "88.5.3",
		Source: corbel.Repository("https://prometheus-community.github.io/helm-charts"),
		Values: corbel.Values{"prometheus": corbel.Values{"prometheusSpec": corbel.Values{
			"podMonitorSelectorNilUsesHelmValues": false, // or it reads only its own release's monitors
			"storageSpec":                         corbel.Values{"volumeClaimTemplate": corbel.Values{"spec": claim}},
		}}},
	}
	strimzi := corbel.Release{Name: "strimzi", Namespace: "kafka", Chart: "strimzi-kafka-operator", Version: "1.2.0", Source: corbel.OCI("oci://quay.io/strimzi-helm")}
	class := ebs.Class{Name: "data", Filesystem: ebs.XFS}
	return corbel.Cluster{Name: "events", Kubernetes: "1.34", Distribution: corbel.EKS, Blocks: []corbel.Block{
		ebs.Install{Version: "2.64.0", Region: "eu-west-1", Role: "arn:aws:iam::111122223333:role/ebs-driver"},
		corbel.WithNeeds{Block: class, Provides: []corbel.Need{volumes{}}},
		corbel.WithNeeds{Block: prometheus, Requires: []corbel.Need{volumes{}}, Provides: []corbel.Need{operator("Prometheus")}},
		corbel.WithNeeds{Block: strimzi, Provides: []corbel.Need{operator("Kafka")}},
		corbel.WithNeeds{Block: corbel.YAML{Name: "kafka", Text: kafka}, Requires: []corbel.Need{volumes{}, operator("Kafka"), operator("Prometheus")}},
	}}
}

type volumes struct{}

func (volumes) Need() string { return "the StorageClass data" }

func main() { cli.Main(cluster()) }
