package fsx

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
	"github.com/corbel-sdk/corbel/storage"
)

// Class makes a file system for each claim. See [Class.Capacity] for its size.
type Class struct {
	// Name is required.
	Name string
	// Subnet is the ID of the one that the file systems are in. It is required.
	Subnet string
	// SecurityGroups are IDs, and must let in TCP ports 988 and 1018 to 1023. At least one is required.
	SecurityGroups []string
	// Deployment is empty for Persistent2. The driver's own default is not replicated.
	Deployment Deployment
	// MBpsPerTiB is the throughput of a persistent deployment. Zero means the least that it allows.
	MBpsPerTiB int
	// KMSKey is the ARN of a KMS key, for a persistent deployment. Empty means the account's key for FSx.
	KMSKey string
	// BackupDays is how long a persistent deployment's daily backups are kept. Zero leaves it to FSx.
	BackupDays int
	// Compress stores files with LZ4.
	Compress bool
	// Import shows a bucket's objects as files, such as "s3://bucket/prefix". Persistent2 cannot.
	Import string
	// MountOptions go to mount, unchecked. With "flock", files can be locked.
	MountOptions []string
	// Default gives the class to every claim that names none.
	Default bool
	// Reclaim is what happens to a volume when its claim is deleted. Empty means Retain.
	Reclaim corev1.PersistentVolumeReclaimPolicy
	// Parameters are merged last.
	Parameters map[string]string
}

// A Deployment is the make of a file system.
type Deployment string

// The deployments. A scratch one loses files when a server fails, whatever the class's Reclaim.
const (
	// Persistent2 is replicated SSDs, at 125, 250, 500 or 1000 MB/s for each TiB.
	Persistent2 Deployment = "PERSISTENT_2"
	// Persistent1 is replicated SSDs, at 50, 100 or 200.
	Persistent1 Deployment = "PERSISTENT_1"
	// Persistent1HDD is replicated hard disks, at 12 or 40.
	Persistent1HDD Deployment = "PERSISTENT_1_HDD"
	// Scratch2 is SSDs that are not replicated.
	Scratch2 Deployment = "SCRATCH_2"
	// Scratch1 is what Scratch2 replaces.
	Scratch1 Deployment = "SCRATCH_1"
)

var (
	_ corbel.Declarer = Class{}

	bucketPath = regexp.MustCompile(`^s3://[a-z0-9][a-z0-9.-]+(/\S*)?$`)
)

func (c Class) lustre() volume.Lustre {
	deployment, hdd := strings.CutSuffix(string(cmp.Or(c.Deployment, Persistent2)), "_HDD")
	l := volume.Lustre{Deployment: deployment, HDD: hdd, Throughput: c.MBpsPerTiB}
	if allowed := l.Throughputs(); len(allowed) > 0 {
		l.Throughput = cmp.Or(l.Throughput, allowed[0])
	}
	return l
}

// Capacity returns the size that a claim's is rounded up to, and billed at.
func (c Class) Capacity(claim resource.Quantity) resource.Quantity {
	return *resource.NewQuantity(int64(c.lustre().Capacity(volume.GiB(claim)))<<30, resource.BinarySI)
}

func (c Class) check(errs *valid.Errors) {
	driver.ID(errs, field.NewPath("Subnet"), c.Subnet, "subnet")
	if len(c.SecurityGroups) == 0 {
		errs.Required(field.NewPath("SecurityGroups"), "give the ID of one that lets the nodes in")
	}
	for i, group := range c.SecurityGroups {
		driver.ID(errs, field.NewPath("SecurityGroups").Index(i), group, "sg")
	}
	valid.OneOf(errs, field.NewPath("Deployment"), c.Deployment, Persistent2, Persistent1, Persistent1HDD, Scratch2, Scratch1)
	driver.OptionalKey(errs, field.NewPath("KMSKey"), c.KMSKey)
	l := c.lustre()
	switch allowed := l.Throughputs(); {
	case len(allowed) == 0 && (c.MBpsPerTiB != 0 || c.KMSKey != "" || c.BackupDays != 0):
		errs.Invalid(field.NewPath("Deployment"), string(c.Deployment), "only a persistent one takes MBpsPerTiB, Key or BackupDays")
	case len(allowed) > 0 && !slices.Contains(allowed, l.Throughput):
		errs.Invalid(field.NewPath("MBpsPerTiB"), c.MBpsPerTiB, "use one of %v, or another Deployment", allowed)
	}
	if c.BackupDays < 0 || c.BackupDays > 90 {
		errs.Invalid(field.NewPath("BackupDays"), c.BackupDays, "use 0 to 90")
	}
	switch at := field.NewPath("Import"); {
	case c.Import == "":
	case !bucketPath.MatchString(c.Import):
		errs.Invalid(at, c.Import, `write a bucket and a prefix, such as "s3://bucket/prefix"`)
	case l.Deployment == string(Persistent2):
		errs.Invalid(at, c.Import, "Persistent2 links a bucket only once it exists; choose another Deployment")
	case c.BackupDays != 0:
		errs.Invalid(at, c.Import, "FSx does not back up a file system that is linked to a bucket; remove BackupDays")
	}
}

func (c Class) class() (storage.Class, error) {
	var errs valid.Errors
	c.check(&errs)
	l := c.lustre()
	p := driver.Parameters{"subnetId": c.Subnet, "deploymentType": l.Deployment}
	p.Text("securityGroupIds", strings.Join(c.SecurityGroups, ","))
	p.Number("perUnitStorageThroughput", l.Throughput)
	p.Text("kmsKeyId", c.KMSKey)
	p.Number("automaticBackupRetentionDays", c.BackupDays)
	p.Text("s3ImportPath", c.Import)
	if l.HDD {
		p["storageType"], p["driveCacheType"] = "HDD", "NONE"
	}
	if c.Compress {
		p["dataCompressionType"] = "LZ4"
	}
	class := storage.Class{
		Name: c.Name, Driver: Driver, Parameters: p.With(c.Parameters), Default: c.Default, Reclaim: c.Reclaim, Immediate: true, MountOptions: c.MountOptions,
	}
	_, err := class.Object()
	errs.Include(err)
	return class, errs.Err()
}

// Object returns the StorageClass.
func (c Class) Object() (*storagev1.StorageClass, error) { return driver.Object(c.class) }

// Declare asks for the driver.
func (Class) Declare(d *corbel.Declaration) { storage.Class{Driver: Driver}.Declare(d) }

// Render adds the StorageClass.
func (c Class) Render(s *corbel.Scope) error { return driver.Render(s, c.class) }
