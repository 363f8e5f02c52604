package cache

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// version names the folder of this format. Those of other versions can stand beside it.
const version = "v1"

// Keys are random, so each that is added rewrites a page. The results are kept
// out of those pages, in the order of their coming.
var (
	numbersBucket = []byte("numbers") // key: number, size
	resultsBucket = []byte("results") // number: value
)

const numberSize = 8

// A database is a bbolt file. A process that has one open keeps all others out,
// so it is opened for one transaction at a time.
type database struct{ path, lockPath string }

func openDatabase(dir string) (*database, error) {
	dir = filepath.Join(dir, version)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s is not a folder of this user's, so its results cannot be trusted", dir)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	d := &database{path: filepath.Join(dir, "results.db"), lockPath: filepath.Join(dir, "lock")}
	return d, d.locked(unix.LOCK_SH, func() error { return nil })
}

// view reads. Whatever goes wrong, the rest are misses: the next write mends it or reports it.
func (d *database) view(bucket []byte, read func(*bolt.Cursor)) {
	_ = d.locked(unix.LOCK_SH, func() error {
		return transact(d.path, false, func(tx *bolt.Tx) error {
			read(tx.Bucket(bucket).Cursor())
			return nil
		})
	})
}

// find fills in the numbers and sizes of refs.
func (d *database) find(refs []*Ref) {
	d.view(numbersBucket, func(index *bolt.Cursor) {
		for _, r := range refs {
			if key, place := index.Seek(r.key[:]); bytes.Equal(key, r.key[:]) {
				r.number, r.size = binary.BigEndian.Uint64(place), binary.BigEndian.Uint32(place[numberSize:])
			}
		}
	})
}

// read fills in the values of refs, where they are intact.
func (d *database) read(refs []*Ref) {
	d.view(resultsBucket, func(stored *bolt.Cursor) {
		var number [numberSize]byte
		for _, r := range refs {
			binary.BigEndian.PutUint64(number[:], r.number)
			if _, v := stored.Seek(number[:]); value(v).intact(r.key) {
				r.value = bytes.Clone(v)
			}
		}
	})
}

func add(path string, keys []Key, values map[Key]value) error {
	return transact(path, true, func(tx *bolt.Tx) error {
		index, indexErr := tx.CreateBucketIfNotExists(numbersBucket)
		stored, err := tx.CreateBucketIfNotExists(resultsBucket)
		if err := cmp.Or(indexErr, err); err != nil {
			return err
		}
		stored.FillPercent = 1 // it grows only at its end
		for _, key := range keys {
			next, err := stored.NextSequence()
			place := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, next), uint32(len(values[key])))
			if err := cmp.Or(err, index.Put(key[:], place), stored.Put(place[:numberSize], values[key])); err != nil {
				return err
			}
		}
		return nil
	})
}

// revoke removes the results of one run.
func (d *database) revoke(run uint64) error {
	return d.locked(unix.LOCK_EX, func() error {
		return rebuild(d.path, func(v value) bool { return v.run() != run })
	})
}

// put adds the values of keys. Writing to a damaged file could take any amount of time
// and memory, so one that something else has touched is first rebuilt.
func (d *database) put(keys []Key, values map[Key]value) error {
	return d.locked(unix.LOCK_EX, func() error {
		err := errDamaged
		if modified(d.path).Equal(modified(d.lockPath)) {
			err = add(d.path, keys, values)
		}
		if errors.Is(err, errDamaged) {
			if err = rebuild(d.path, func(value) bool { return true }); err == nil {
				err = add(d.path, keys, values)
			}
		}
		if err != nil {
			return err
		}
		return os.Chtimes(d.lockPath, time.Time{}, modified(d.path))
	})
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// locked calls f under a lock that all runs respect. bbolt's own is polled for,
// and would go with a damaged file.
func (d *database) locked(how int, f func() error) error {
	lock, err := os.OpenFile(d.lockPath, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(lock.Fd()), how)
	}
	if err != nil {
		return &fs.PathError{Op: "lock", Path: d.lockPath, Err: err}
	}
	return f()
}
