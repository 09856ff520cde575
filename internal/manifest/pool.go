package manifest

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

// Pool parses documents so that equal parts of them are held once. Two releases of the same manifests then take
// little more memory than one. The zero value is ready, and safe to use from several goroutines.
type Pool struct {
	// Unshared is how many bytes of input may be parsed before sharing, which takes time, is worth it.
	Unshared int64

	read  atomic.Int64
	mu    sync.Mutex
	parts map[uint64]any
}

var poolSeed = maphash.MakeSeed()

// Parse is the package's Parse. No tree that it returns may be changed.
func (p *Pool) Parse(file string, data []byte) ([]Object, error) {
	if p.read.Add(int64(len(data))) <= p.Unshared {
		return Parse(file, data)
	}
	return parse(file, data, p.document)
}

func (p *Pool) document(tree any) any {
	if Get(tree, "items") != nil {
		return tree // opening a List writes into its items
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.parts == nil {
		p.parts = map[uint64]any{}
	}
	tree, _ = p.share(tree)
	return tree
}

// share returns an equal tree from the pool, to which it adds this one if there is none, and the tree's hash.
func (p *Pool) share(tree any) (shared any, hash uint64) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			value, valueHash := p.share(value)
			tree[key] = value
			hash += maphash.Comparable(poolSeed, [2]uint64{maphash.String(poolSeed, key), valueHash})
		}
	case []any:
		hash = 1
		for i, item := range tree {
			item, itemHash := p.share(item)
			tree[i], hash = item, maphash.Comparable(poolSeed, [2]uint64{hash, itemHash})
		}
	default:
		return tree, maphash.Comparable(poolSeed, tree)
	}
	if known, ok := p.parts[hash]; ok && Equal(known, tree) {
		return known, hash
	}
	p.parts[hash] = tree
	return tree, hash
}
