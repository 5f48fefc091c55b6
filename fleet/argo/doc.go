// Package argo installs Argo CD, and builds its Applications and ApplicationSets.
//
// Those are applied after an [Install] of the same cluster, and go in its namespace.
// With none, Argo CD is taken to be there, in argocd.
package argo
