package golden

import (
	"fmt"

	"github.com/goldpin/goldpin/internal/diag"
)

// exposureWarnings names the parsed goldens that hold in clear what is hidden today.
func exposureWarnings(files []stored) (warnings diag.List) {
	for _, file := range files {
		if file.exposes != "" {
			warnings.Add(diag.Position{File: file.path}, "golden-secret",
				fmt.Sprintf("this golden has %s in clear, where a Secret's value may stand", file.exposes),
				"run `goldpin update`, which hides it and changes no hash; if it is a secret, replace it, since git's history keeps it")
		}
	}
	return warnings
}
