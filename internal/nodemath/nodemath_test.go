package nodemath_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel/internal/nodemath"
)

func TestConntrack(t *testing.T) {
	for _, c := range []struct {
		perCore, floor, cores int64
		kubernetes            string
		want                  int64
	}{
		{32768, 131072, 2, "1.35", 131072}, {32768, 131072, 8, "1.35", 262144}, {32768, 131072, 64, "1.35", 2097152},
		{65535, 655350, 8, "1.35", 655350}, {65535, 655350, 32, "1.35", 2097120}, {0, 131072, 8, "1.35", 0},
		{32768, 131072, 64, "1.36", 1048576}, {32768, 2097152, 16, "1.36", 2097152}, {32768, 2097152, 64, "1.36", 1048576},
	} {
		assert.Equal(t, c.want, nodemath.ConntrackLimit(c.perCore, c.floor, c.cores, c.kubernetes), "%+v", c)
	}
	assert.EqualValues(t, 65536, nodemath.Buckets(65536, 131072))
	assert.EqualValues(t, 262144, nodemath.Buckets(65536, 1048576))
	assert.EqualValues(t, 262144, nodemath.KernelConntrack(5<<30))
	assert.EqualValues(t, 65536, nodemath.KernelConntrack(2<<30))
	assert.EqualValues(t, 322<<20, nodemath.ConntrackMemory(1048576, 262144))
}

func TestPaths(t *testing.T) {
	assert.InDelta(t, 1250000, nodemath.InFlight(10e9, time.Millisecond), 0.01)
	assert.InDelta(t, 12500000, nodemath.InFlight(1e9, 100*time.Millisecond), 0.01)
	assert.EqualValues(t, 470, nodemath.ConnectionRate(28232))
	assert.EqualValues(t, 921, nodemath.ConnectionRate(55296))
}

func TestEKSReservations(t *testing.T) {
	for pods, want := range map[int64]int64{29: 574, 58: 893, 110: 1465} {
		assert.Equal(t, want, nodemath.EKSReservedMemory(pods))
	}
	for cores, want := range map[int64]int64{1: 60, 2: 70, 4: 80, 8: 90, 96: 310} {
		assert.Equal(t, want, nodemath.EKSReservedCPU(cores))
	}
}

func TestKernels(t *testing.T) {
	assert.True(t, nodemath.Has("6.12.40-63.114.amzn2023.x86_64", "5.13"))
	assert.True(t, nodemath.Lacks("5.4.0-1-generic", "5.13"))
	assert.False(t, nodemath.Lacks("4.18.0-553.el8_10.x86_64", "5.13"))
	assert.False(t, nodemath.Lacks("", "5.13"))
	assert.False(t, nodemath.Has("", "5.13"))
}
