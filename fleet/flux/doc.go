// Package flux installs Flux, and builds its sources, Kustomizations and HelmReleases.
//
// Its objects go in flux-system unless they name a namespace. They are applied after
// an [Install] or [Instance] of the same cluster; with neither, Flux is taken to be there.
package flux
