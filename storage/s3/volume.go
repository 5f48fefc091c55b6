package s3

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/storage"
)

// Volume is a bucket, or a prefix in one, as a [storage.Static] that many nodes can mount.
type Volume struct {
	// Name and Namespace are the claim's, and are required.
	Name, Namespace string
	// Bucket is a name, or an access point's alias or ARN. It is required.
	Bucket string
	// Region is the bucket's. Empty has Mountpoint find it.
	Region string
	// Prefix ends with a slash, such as "logs/". Empty means the whole bucket.
	Prefix string
	// Writes is what pods may change. Empty means nothing.
	Writes Writes
	// Owner is who the files belong to. Nil means that only root can use them.
	Owner *storage.Owner
	// PodCredentials reaches the bucket with each pod's own IAM role, and not with the driver's.
	PodCredentials bool
	// Cache is how much of what is read to keep on the node's disk. Zero means none.
	Cache resource.Quantity
	// MetadataTTL is how long a listing may be stale, in whole seconds. Zero leaves it to Mountpoint.
	MetadataTTL time.Duration
	// MountOptions are more of Mountpoint's flags, without their dashes.
	MountOptions []string
}

// Writes is what pods may change in a bucket.
type Writes string

// The kinds of writes. Each includes those before it.
const (
	// Create allows new files.
	Create Writes = "create"
	// Overwrite allows a file to be replaced.
	Overwrite Writes = "overwrite"
	// Delete allows a file to be deleted.
	Delete Writes = "delete"
)

var (
	_ corbel.Declarer = Volume{}

	bucketName = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]{1,61}[a-z0-9]|arn:[a-z-]+:s3[a-z-]*:\S+)$`)
	flagsFor   = map[Writes][]string{"": {"read-only"}, Overwrite: {"allow-overwrite"}, Delete: {"allow-overwrite", "allow-delete"}}
)

func (v Volume) options(errs *valid.Errors) []string {
	valid.OneOf(errs, field.NewPath("Writes"), v.Writes, Create, Overwrite, Delete)
	options := append([]string{}, flagsFor[v.Writes]...)
	if errs.OptionalLabel(field.NewPath("Region"), v.Region); v.Region != "" {
		options = append(options, "region "+v.Region)
	}
	if v.Prefix != "" {
		// A comma or a space would start another option.
		if !strings.HasSuffix(v.Prefix, "/") || strings.ContainsFunc(v.Prefix, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			errs.Invalid(field.NewPath("Prefix"), v.Prefix, `end it with a slash, and use no comma or space, such as "logs/"`)
		}
		options = append(options, "prefix "+v.Prefix)
	}
	if v.Owner != nil {
		options = append(options, "allow-other")
		if v.Owner.UID != 0 { // Mountpoint refuses zero, which is its default.
			options = append(options, fmt.Sprint("uid=", v.Owner.UID))
		}
		if v.Owner.GID != 0 {
			options = append(options, fmt.Sprint("gid=", v.Owner.GID))
		}
	}
	if v.MetadataTTL != 0 {
		if v.MetadataTTL < 0 || v.MetadataTTL%time.Second != 0 {
			errs.Invalid(field.NewPath("MetadataTTL"), v.MetadataTTL.String(), "give a positive number of whole seconds")
		}
		options = append(options, fmt.Sprint("metadata-ttl ", int64(v.MetadataTTL/time.Second)))
	}
	return append(options, v.MountOptions...)
}

func (v Volume) static() (storage.Static, error) {
	var errs valid.Errors
	if !bucketName.MatchString(v.Bucket) {
		errs.Invalid(field.NewPath("Bucket"), v.Bucket, `give the bucket's bare name, with no "s3://"`)
	}
	p := driver.Parameters{"bucketName": v.Bucket}
	if v.PodCredentials {
		p["authenticationSource"] = "pod"
	}
	if errs.Amount(field.NewPath("Cache"), v.Cache); !v.Cache.IsZero() {
		p["cache"], p["cacheEmptyDirSizeLimit"] = "emptyDir", v.Cache.String()
	}
	static := storage.Static{
		Name: v.Name, Namespace: v.Namespace, Driver: Driver, Parameters: p,
		Handle: v.Namespace + "." + v.Name, // It need only be unique.
		Size:   driver.Nominal(), Access: corev1.ReadWriteMany, MountOptions: v.options(&errs),
	}
	if v.Writes == "" {
		static.Access = corev1.ReadOnlyMany
	}
	return static, driver.CheckStatic(&errs, static.Objects)
}

// Objects returns the PersistentVolume and its claim.
func (v Volume) Objects() (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim, error) {
	return driver.Objects(v.static)
}

// Declare asks for the driver.
func (v Volume) Declare(d *corbel.Declaration) {
	storage.Static{Name: v.Name, Namespace: v.Namespace, Driver: Driver}.Declare(d)
}

// Render adds the PersistentVolume and its claim.
func (v Volume) Render(s *corbel.Scope) error { return driver.Render(s, v.static) }
