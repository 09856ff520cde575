package schema

import (
	"fmt"

	"github.com/goldpin/goldpin/internal/diag"
)

// Place remembers where a mapping and its values stand in their file.
type Place struct {
	start  diag.Position
	values map[string]diag.Position
}

// At returns the position of a key's value, or of the mapping itself if the key is absent or empty.
func (p Place) At(key string) diag.Position {
	if at, ok := p.values[key]; ok {
		return at
	}
	return p.start
}

// AtItem returns the position of an item in the list under a key.
func (p Place) AtItem(key string, index int) diag.Position {
	if at, ok := p.values[itemKey(key, index)]; ok {
		return at
	}
	return p.At(key)
}

func (p Place) has(key string) bool {
	_, ok := p.values[key]
	return ok
}

func itemKey(key string, index int) string { return fmt.Sprintf("%s[%d]", key, index) }
