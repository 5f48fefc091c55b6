package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestBothApplicationsCanSync(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, cluster()))
	b := blocktest.Render(t, cluster())
	values := map[string]tree.Map{}
	for _, name := range []string{"arc", "demo"} {
		application, err := corbel.Get[*unstructured.Unstructured](b, "argocd/"+name)
		require.NoError(t, err)
		spec := application.Object["spec"]
		assert.Equal(t, []string{"resources-finalizer.argocd.argoproj.io"}, application.GetFinalizers())
		assert.Equal(t, "ghcr.io/actions/actions-runner-controller-charts", tree.As[string](spec, "source", "repoURL"))
		assert.Equal(t, tree.Map{"prune": true, "selfHeal": true}, tree.As[tree.Map](spec, "syncPolicy", "automated"))
		assert.Subset(t, tree.Texts(spec, "syncPolicy", "syncOptions"), []string{"CreateNamespace=true", "ServerSideApply=true"})
		values[name] = tree.As[tree.Map](spec, "source", "helm", "valuesObject")
	}
	assert.ElementsMatch(t, []string{"argocd.argoproj.io/instance", "app.kubernetes.io/instance"}, tree.Texts(values["arc"], "flags", "excludeLabelPropagationPrefixes"))
	assert.Equal(t, tree.Map{"name": "arc-gha-rs-controller", "namespace": "arc-systems"}, values["demo"]["controllerServiceAccount"])
	assert.Equal(t, int64(1), values["demo"]["minRunners"])
}
