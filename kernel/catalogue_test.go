package kernel_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/kernel"
)

func TestWhatIsSafeAgreesWithPodSecurity(t *testing.T) {
	evaluator, err := policy.NewEvaluator([]policy.Check{policy.CheckSysctls()}, nil)
	require.NoError(t, err)
	for minor := 25; minor <= 37; minor++ {
		for _, key := range kernel.Catalog() {
			pod := &corev1.PodSpec{SecurityContext: &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: key.Name}}}}
			results := evaluator.EvaluatePod(api.LevelVersion{Level: api.LevelBaseline, Version: api.MajorMinorVersion(1, minor)}, &metav1.ObjectMeta{}, pod)
			assert.Equal(t, policy.AggregateCheckResults(results).Allowed, sysctl.Of(key.Name).IsSafe(fmt.Sprint("1.", minor)), "%s in 1.%d", key.Name, minor)
		}
	}
}

func TestEachDefaultIsAValueOfItsKey(t *testing.T) {
	for _, key := range kernel.Catalog() {
		if key.Default != "" {
			assert.Empty(t, sysctl.Of(key.Name).Fault(key.Default), key.Name)
		}
	}
}

func TestLookup(t *testing.T) {
	key, found := kernel.Lookup("net/ipv4/conf/eth0.100/rp_filter")
	require.True(t, found)
	assert.Equal(t, "net.ipv4.conf.eth0/100.rp_filter", key.Name)
	assert.Equal(t, kernel.InheritedScope, key.Scope)

	key, _ = kernel.Lookup("kernel.panic")
	assert.Equal(t, []string{"the kubelet"}, key.Writers)
	_, found = kernel.Lookup("vm.nothing")
	assert.False(t, found)
}
