package dataset

import (
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/resume"
)

// release passes on the held records, with their results where an earlier run has
// left any. Unless the shard has ended, it keeps those whose result needs more.
func (d *divider) release(ended bool) (err error) {
	for err == nil && len(d.held.Spans) > 0 {
		at := d.offset - d.shard.base()
		for len(d.stored) > 0 && d.stored[0].Offset < at {
			d.stored = d.stored[1:]
		}
		switch {
		case len(d.stored) == 0:
			err = d.offer(d.held.Pop())
		case at < d.stored[0].Offset:
			err = d.passOn(d.stored[0].Offset-at, false)
		case d.held.Bytes >= d.stored[0].Bytes || ended:
			err = d.passOn(d.stored[0].Bytes, true)
		default:
			return nil
		}
	}
	return err
}

// passOn passes on so many bytes of the held records. With stored, the next result
// in the store is theirs, unless they have changed.
func (d *divider) passOn(bytes int64, stored bool) error {
	records, err := d.held.Take(quota.Quota{Records: quota.Unlimited, Bytes: bytes}, d.out.pool, d.head.Format)
	if err == nil && stored {
		if known, ok := resume.Recall(d.stored[0], records); ok {
			if err = d.advance(records.Bytes, true); err == nil {
				return d.run.Known(known)
			}
		}
	}
	defer records.Clear()
	for err == nil && len(records.Spans) > 0 {
		err = d.offer(records.Pop())
	}
	return err
}
