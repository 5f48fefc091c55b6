package fsx_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel/storage/fsx"
)

func TestCapacity(t *testing.T) {
	for _, test := range []struct {
		class     fsx.Class
		ask, want string
	}{
		{fsx.Class{}, "100Gi", "1200Gi"},
		{fsx.Class{}, "1201Gi", "2400Gi"},
		{fsx.Class{}, "2401Gi", "4800Gi"},
		{fsx.Class{Deployment: fsx.Scratch1}, "2401Gi", "3600Gi"},
		{fsx.Class{Deployment: fsx.Scratch1}, "3601Gi", "7200Gi"},
		{fsx.Class{Deployment: fsx.Persistent1HDD}, "100Gi", "6000Gi"},
		{fsx.Class{Deployment: fsx.Persistent1HDD, MBpsPerTiB: 40}, "1801Gi", "3600Gi"},
	} {
		have := test.class.Capacity(resource.MustParse(test.ask))
		assert.Equal(t, test.want, have.String(), "%+v", test)
	}
}
