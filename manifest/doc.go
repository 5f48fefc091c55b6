// Package manifest turns files into a bundle, and a bundle into files.
//
// [Read] takes what people already have, and keeps the file and line of every field:
//
//   - plain objects, and lists of them;
//   - kustomizations, which it builds;
//   - Flux Kustomizations and Argo CD Applications, which it follows to their folders;
//   - HelmReleases, Applications with a chart, a kustomization's helmCharts, and RKE2
//     HelmCharts with their HelmChartConfigs, which become releases;
//   - objects that state facts: a Node with its status, kind's Cluster, kubeadm's
//     ClusterConfiguration, a KubeletConfiguration or a KubeProxyConfiguration;
//   - whatever [Write] and [Export] wrote.
//
// Objects that state facts, describe a release or were followed go to Bundle.Existing,
// so they are checked and never applied. It downloads nothing and runs nothing.
package manifest
