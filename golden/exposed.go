package golden

import (
	"fmt"
	"sync"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

// exposureWarnings names the parsed goldens that hold a Secret's data in clear.
func exposureWarnings(files []stored, rendered []manifest.Object) (warnings diag.List) {
	byID := sync.OnceValue(func() map[manifest.ID]manifest.Object {
		objects := make(map[manifest.ID]manifest.Object, len(rendered))
		for _, object := range rendered {
			objects[object.ID()] = object
		}
		return objects
	})
	for _, file := range files {
		if file.unhidden == nil {
			continue
		}
		if field := secret.DataInClear(*file.unhidden, byID()[file.unhidden.ID()]); field != "" {
			warnings.Add(diag.Position{File: file.path}, "golden-secret",
				fmt.Sprintf("this golden has %s in clear, where a Secret's value may stand", field),
				"run `goldpin update`, which hides it and changes no hash; if it is a secret, replace it, since git's history keeps it")
		}
	}
	return warnings
}
