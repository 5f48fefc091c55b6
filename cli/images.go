package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func (s *session) images() *cobra.Command {
	var options deploy.Options
	output := choiceOf("text", "json")
	command := &cobra.Command{
		Use:   s.use("images", "PATH..."),
		Short: "List the images that the bundle has its cluster pull",
		Long: `List the images in the bundle's objects, manifests and charts, one to a line. With a mirror, a line has the upstream name first, and then the mirror's.

An image that only a controller's own code names is not listed.`,
		RunE: func(command *cobra.Command, paths []string) error {
			in, err := s.loadAll(paths)
			if err != nil {
				return err
			}
			byName := map[string]deploy.Image{}
			for _, bundle := range in.bundles() {
				found, err := deploy.Images(command.Context(), bundle, options)
				if err != nil {
					return err
				}
				for _, image := range found {
					image.For = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(image.For, byName[image.Name].For)), corbel.Ref.Compare))
					byName[image.Name] = image
				}
			}
			return s.out.images(byName, output.value)
		},
	}
	command.Flags().VarP(output, "output", "o", "the form of the list")
	command.Flags().StringVar(&options.Vendor, "vendor", "", "a vendor `DIR`, so that nothing is downloaded")
	return command
}

func (p *printer) images(byName map[string]deploy.Image, form string) error {
	images := []deploy.Image{}
	for _, name := range tree.Keys(byName) {
		images = append(images, byName[name])
	}
	if form == "json" {
		return p.json(struct {
			Images []deploy.Image `json:"images"`
		}{images})
	}
	for _, image := range images {
		p.line(safe(strings.TrimSpace(image.Upstream + " " + image.Name)))
	}
	return nil
}
