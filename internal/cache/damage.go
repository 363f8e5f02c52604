package cache

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

var errDamaged = errors.New("the cache is damaged")

// transact runs one transaction. bbolt trusts its pages, so damage may show as a
// panic, or as a fault in the file's mapping. Both become errDamaged.
func transact(path string, writes bool, f func(*bolt.Tx) error) (err error) {
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			_ = unix.Flock(int(file.Fd()), unix.LOCK_UN) // a mapping that is left would hold it
			_, err = file.Close(), errDamaged
		}
	}()
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		ReadOnly: !writes,
		OpenFile: func(path string, flag int, mode fs.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(path, flag, mode)
			return file, err
		},
	})
	if _, refused := errors.AsType[syscall.Errno](err); refused {
		return err
	} else if err != nil {
		return errDamaged
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if !writes {
		return db.View(f)
	}
	return db.Update(func(tx *bolt.Tx) error {
		if f(tx) != nil { // it writes nothing yet, so it can fail only for what it finds
			return errDamaged
		}
		return nil
	})
}

// rebuild replaces a file by a new one with the results that are intact and wanted.
func rebuild(path string, wanted func(value) bool) error {
	var (
		fresh  = path + ".new"
		keys   []Key
		values = map[Key]value{}
		size   int
	)
	err := os.RemoveAll(fresh)
	copySome := func() {
		err = cmp.Or(err, add(fresh, keys, values))
		keys, values, size = nil, map[Key]value{}, 0
	}
	// Whatever goes wrong, the rest are lost.
	_ = transact(path, false, func(tx *bolt.Tx) error {
		stored := tx.Bucket(resultsBucket)
		return tx.Bucket(numbersBucket).ForEach(func(name, place []byte) error {
			if key, v := Key(name), value(stored.Get(place[:numberSize])); v.intact(key) && wanted(v) {
				keys, values[key], size = append(keys, key), bytes.Clone(v), size+len(v)+entryCost
			}
			if size > maxPending {
				copySome()
			}
			return err
		})
	})
	if copySome(); err != nil {
		return errors.Join(err, os.RemoveAll(fresh))
	}
	return os.Rename(fresh, path)
}
