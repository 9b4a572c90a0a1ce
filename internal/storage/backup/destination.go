package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// prepareDestination refuses a place that is not fit for a copy of some indexes, and makes its folder.
func prepareDestination(ctx context.Context, from, to store.Store, indexes []string, accessKey string) error {
	// Such a backup would be moved or deleted with the store, and collections might take its files.
	if strings.HasPrefix(realLocation(to), realLocation(from)) {
		return fmt.Errorf("%s is part of the store that is being copied; copy to a place outside it", to)
	}
	isUsed, err := hasStore(ctx, to, indexes, accessKey)
	if err != nil {
		return err
	}
	if isUsed {
		return fmt.Errorf("%s already has a store, or part of one; copy to a new folder or prefix", to)
	}
	// The source's own modes are no guide, since it may be private only through a folder above it.
	if local, isFolder := to.(*folder.Store); isFolder {
		return local.MakePrivateFolder()
	}
	return nil
}

// realLocation returns a store's location with its links resolved, ending in a slash.
func realLocation(s store.Store) string {
	location := s.String()
	if _, isLocal := s.(store.Local); isLocal {
		location = filepath.ToSlash(resolveLinks(location))
	}
	return strings.TrimSuffix(location, "/") + "/"
}

// resolveLinks is filepath.EvalSymlinks for an absolute path whose end need not exist.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolveLinks(parent), filepath.Base(path))
}

// hasStore reports whether a place has a store, or what an interrupted copy of some indexes has left.
func hasStore(ctx context.Context, s store.Store, indexes []string, accessKey string) (bool, error) {
	listing, err := catalog.List(ctx, s)
	if err != nil || len(listing.All()) > 0 {
		return true, err
	}
	for _, name := range indexes {
		objects, err := s.List(ctx, name+"/")
		if err != nil || len(objects) > 0 {
			return true, err
		}
	}
	_, _, err = s.Get(ctx, accessKey)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, err
}
