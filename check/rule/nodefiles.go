package rule

import "github.com/corbel-sdk/corbel"

// NodeFiles returns the files that belong on the nodes.
func (in *Input) NodeFiles() []corbel.NodeFile { return in.bundle.NodeFiles }

// AtNodeFile returns the place of such a file.
func AtNodeFile(file corbel.NodeFile) Location { return locate(file.Ref(), file.Origin, nil, "") }
