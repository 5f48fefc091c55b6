package kernel_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/kernel"
)

// inOwnNetwork runs the calling test again in a network namespace of its own, and reports whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	t.Helper()
	const marker = "CORBEL_OWN_NETWORK"
	if os.Getenv(marker) != "" {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	child.Env, child.SysProcAttr = append(os.Environ(), marker+"=1"), &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		child.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		child.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	}
	out, err := child.CombinedOutput()
	if child.Process == nil {
		t.Skipf("this machine allows no network namespace: %v", err)
	}
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
	return false
}

func raiseLoopback(t *testing.T) {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	require.NoError(t, err)
	defer func() { assert.NoError(t, unix.Close(socket)) }()
	request, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	request.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func TestInspectFindsARealAcceptQueueOverflow(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	raiseLoopback(t)
	overflow := func() (found kernel.Bottleneck) {
		for _, b := range inspect(t, kernel.InspectOptions{Interval: time.Second}).Bottlenecks {
			if b.Resource == kernel.AcceptQueue {
				found = b
			}
		}
		return found
	}
	assert.Zero(t, overflow())

	// The server lets one connection wait, and accepts none.
	const port = 8080
	server, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	require.NoError(t, err)
	require.NoError(t, unix.Bind(server, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}))
	require.NoError(t, unix.Listen(server, 1))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ctx.Err() == nil {
			if client, err := (&net.Dialer{Timeout: 20 * time.Millisecond}).DialContext(ctx, "tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
				t.Cleanup(func() { assert.NoError(t, client.Close()) })
			}
		}
	}()
	found := overflow()
	require.NotEmpty(t, found.Evidence)
	assert.Regexp(t, `^TcpExt.ListenOverflows rose by [1-9]`, found.Evidence[0])
	assert.IsType(t, kernel.ManyConnections{}, found.Profile)

	stop()
	<-stopped
	require.NoError(t, unix.Close(server))
	assert.Zero(t, overflow(), "the counter stands high, and no longer rises")
}

// program returns one that a Linux machine usually has.
func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skip(err)
	}
	return path
}

func runOn(t *testing.T, content string, command ...string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "tuning.conf")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	out, err := exec.CommandContext(t.Context(), command[0], append(command[1:], file)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestTheRealSysctlReadsTheFileAndEndsTheDrift(t *testing.T) {
	sysctl := program(t, "sysctl")
	if !inOwnNetwork(t) {
		return
	}
	tuning := kernel.Tuning{
		PodNetwork: kernel.HostNetwork, Via: []kernel.Delivery{kernel.Files{}},
		Sysctls: sysctls{"net.core.somaxconn": "8191", "net.ipv4.ip_local_port_range": "10240 65535", "net.ipv4.tcp_keepalive_time": "61"},
	}
	expected, err := tuning.Settings(corbel.Facts{})
	require.NoError(t, err)
	for _, s := range expected {
		key, _ := kernel.Lookup(s.Name)
		require.Equal(t, kernel.PodScope, key.Scope, "it must not outlive this namespace")
	}
	options := kernel.InspectOptions{Expected: expected, Interval: time.Millisecond}
	assert.Len(t, inspect(t, options).Drift, 4)
	runOn(t, fileOf(t, blocktest.Render(t, corbel.Cluster{}, tuning), wantFiles[1]), sysctl, "-p")
	assert.Empty(t, inspect(t, options).Drift)
}

func TestTheRealSystemdReadsTheTmpfiles(t *testing.T) {
	root := t.TempDir()
	mode := filepath.Join(root, "sys/kernel/mm/transparent_hugepage/enabled")
	require.NoError(t, os.MkdirAll(filepath.Dir(mode), 0o700))
	require.NoError(t, os.WriteFile(mode, nil, 0o600))
	runOn(t, delivered(t, kernel.Files{}, wantFiles[2]), program(t, "systemd-tmpfiles"), "--root", root, "--create")
	written, err := os.ReadFile(mode)
	require.NoError(t, err)
	assert.Equal(t, "never", string(written))
}

// A new namespace shows which keys are its own, and their defaults. Nothing is written.
func TestTheCatalogAgreesWithThisKernel(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	compared := 0
	for _, key := range kernel.Catalog() {
		path := "/proc/sys/" + strings.NewReplacer(".", "/", "*", "lo").Replace(key.Name)
		info, err := os.Stat(path)
		switch own := err == nil && info.Mode().Perm()&0o200 != 0; {
		case !strings.HasPrefix(key.Name, "net.") || key.Type == "":
		case key.Scope == kernel.MachineScope:
			assert.False(t, own, key.Name)
		case key.Scope == kernel.PodScope && assert.True(t, own, key.Name) && key.Default != "":
			value, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, strings.Fields(key.Default), strings.Fields(string(value)), key.Name)
			compared++
		}
	}
	assert.Greater(t, compared, 10)
}
