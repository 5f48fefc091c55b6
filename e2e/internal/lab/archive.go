package lab

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
)

// A layer is a tar file on disk. It is never compressed, as it crosses no network.
type layer struct{ path, digest string }

type image struct {
	tags       []string
	layers     []layer
	entrypoint []string
	user       string
}

// A file is one entry of a layer: the file at from, or else text.
type file struct{ name, from, text string }

func treeLayer(folder, root string) (layer, error) {
	return newLayer(folder, func(archive *tar.Writer) error { return archive.AddFS(os.DirFS(root)) })
}

func fileLayer(folder string, files ...file) (layer, error) {
	return newLayer(folder, func(archive *tar.Writer) error { return add(archive, files...) })
}

func newLayer(folder string, fill func(*tar.Writer) error) (layer, error) {
	out, err := os.CreateTemp(folder, "layer")
	if err != nil {
		return layer{}, err
	}
	defer out.Close()
	hash := sha256.New()
	archive := tar.NewWriter(io.MultiWriter(out, hash))
	if err := errors.Join(fill(archive), archive.Close()); err != nil {
		return layer{}, err
	}
	return layer{path: out.Name(), digest: fmt.Sprintf("%x", hash.Sum(nil))}, out.Close()
}

func add(archive *tar.Writer, files ...file) error {
	for _, f := range files {
		if err := f.writeTo(archive); err != nil {
			return fmt.Errorf("add %s: %w", f.name, err)
		}
	}
	return nil
}

func (f file) writeTo(archive *tar.Writer) error {
	var content io.Reader = strings.NewReader(f.text)
	size := int64(len(f.text))
	if f.from != "" {
		source, err := os.Open(f.from)
		if err != nil {
			return err
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil {
			return err
		}
		content, size = source, info.Size()
	}
	if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: 0o755, Size: size}); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

// save writes images as "docker save" does, which containerd reads too.
func save(w io.Writer, images ...image) error {
	type entry struct {
		Config           string
		RepoTags, Layers []string
	}
	var manifest []entry
	var files []file
	saved := map[layer]bool{}
	for _, image := range images {
		config, err := json.Marshal(image.config())
		if err != nil {
			return err
		}
		listed := entry{Config: fmt.Sprintf("%x.json", sha256.Sum256(config)), RepoTags: image.tags}
		files = append(files, file{name: listed.Config, text: string(config)})
		for _, layer := range image.layers {
			listed.Layers = append(listed.Layers, layer.digest+".tar")
			if !saved[layer] {
				saved[layer] = true
				files = append(files, file{name: layer.digest + ".tar", from: layer.path})
			}
		}
		manifest = append(manifest, listed)
	}
	index, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	return errors.Join(add(archive, append(files, file{name: "manifest.json", text: string(index)})...), archive.Close())
}

type imageConfig struct {
	Architecture string `json:"architecture"`
	OS           string `json:"os"`
	Config       struct {
		Env, Entrypoint []string
		User            string
	} `json:"config"`
	RootFS struct {
		Type    string   `json:"type"`
		DiffIDs []string `json:"diff_ids"`
	} `json:"rootfs"`
}

func (i image) config() imageConfig {
	config := imageConfig{Architecture: runtime.GOARCH, OS: "linux"}
	config.Config.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin"}
	config.Config.Entrypoint, config.Config.User = i.entrypoint, i.user
	config.RootFS.Type = "layers"
	for _, layer := range i.layers {
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, "sha256:"+layer.digest)
	}
	return config
}
