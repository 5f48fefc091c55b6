package kernel

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// Files are for an image or a configuration tool: one each in modules-load.d, sysctl.d
// and tmpfiles.d, which systemd reads at every boot, and a drop-in for the kubelet.
type Files struct {
	// KubeletDir must be what the kubelet has for --config-dir, which has no default.
	// Empty means "/etc/kubernetes/kubelet.conf.d".
	KubeletDir string
}

func (Files) carries(s Setting) bool { return onNode(s) }

var plainPath = regexp.MustCompile(`^(/[A-Za-z0-9_][A-Za-z0-9_.-]*)+$`)

func (f Files) deliver(p *plan, at *field.Path, own settings) []parcel {
	dir := path.Clean(cmp.Or(f.KubeletDir, "/etc/kubernetes/kubelet.conf.d"))
	if !plainPath.MatchString(dir) {
		p.errs.Invalid(at.Child("KubeletDir"), f.KubeletDir, "write an absolute path of letters, digits, dots and dashes")
	}
	return append(p.bootFiles(own), p.file(dir+"/90-"+p.stem()+".conf", p.yaml(own.kubeletDocument()), own.in(Kubelet))...)
}

func (p *plan) bootFiles(own settings) []parcel {
	lines := func(prefix, head string, place Place, line func(Setting) string) []parcel {
		text := head
		for _, s := range own.in(place) {
			text += s.note() + line(s.Setting) + "\n"
		}
		return p.file("/etc/"+prefix+p.stem()+".conf", text, own.in(place))
	}
	return slices.Concat(
		lines("modules-load.d/90-", "", Module, func(s Setting) string { return s.Name }),
		// The last file wins. Images have their own up to 99-sysctl.conf, and Cilium's 99-zzz must stay last.
		lines("sysctl.d/99-z-", p.hostNote(), NodeSysctl, func(s Setting) string { return s.Name + " = " + s.Value }),
		lines("tmpfiles.d/90-", "", Sysfs, func(s Setting) string { return fmt.Sprintf("w /sys/%s - - - - %s", s.Name, s.Value) }),
	)
}

// activating returns the commands that do now what the boot files do at the next boot.
func activating(files []parcel) (commands [][]string) {
	for _, f := range files {
		switch f.settings[0].Place {
		case Module:
			modprobe := []string{"modprobe", "-a"}
			for _, s := range f.settings {
				modprobe = append(modprobe, s.Name)
			}
			commands = append(commands, modprobe)
		case NodeSysctl:
			commands = append(commands, []string{"sysctl", "-p", f.file.Path})
		case Sysfs:
			commands = append(commands, []string{"systemd-tmpfiles", "--create", f.file.Path})
		}
	}
	return commands
}

const userDataFile = "/user-data"

// withinEC2 returns user data, if an instance can have that much.
func (p *plan) withinEC2(at *field.Path, userData string) string {
	const most = 16 << 10
	if len(userData) > most {
		p.errs.Invalid(at, field.OmitValueType{}, "the user data has %d bytes, and EC2 takes %d; move some settings to a tuning of their own, with a kernel.DaemonSet", len(userData), most)
	}
	return userData
}

// CloudInit is the file /user-data: a cloud-config that writes [Files], and takes them up
// on the first boot. Start the kubelet after it.
type CloudInit struct {
	// KubeletDir is as in [Files].
	KubeletDir string
}

func (CloudInit) carries(s Setting) bool { return onNode(s) }

func (c CloudInit) deliver(p *plan, at *field.Path, own settings) []parcel {
	files := Files(c).deliver(p, at, own)
	var written, commands []any
	for _, f := range files {
		written = append(written, tree.Map{"path": f.file.Path, "permissions": "0644", "content": f.file.Content})
	}
	for _, command := range activating(files) {
		commands = append(commands, strings.Join(command, " "))
	}
	config := tree.Map{"write_files": written}
	if commands != nil {
		config["runcmd"] = commands
	}
	return p.file(userDataFile, "#cloud-config\n"+p.yaml(config), own)
}
