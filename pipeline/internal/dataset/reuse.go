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
		for len(d.shelved) > 0 && d.shelved[0].Offset < at {
			d.shelved = d.shelved[1:]
		}
		switch {
		case len(d.shelved) == 0:
			err = d.offer(d.held.Pop())
		case at < d.shelved[0].Offset:
			err = d.passOn(d.shelved[0].Offset-at, false)
		case d.held.Bytes >= d.shelved[0].Bytes || ended:
			err = d.passOn(d.shelved[0].Bytes, true)
		default:
			return nil
		}
	}
	return err
}

// passOn passes on so many bytes of the held records. With shelved, the next result
// on the shelf is theirs, unless they have changed.
func (d *divider) passOn(bytes int64, shelved bool) error {
	records, err := d.held.Take(quota.Quota{Records: quota.Unlimited, Bytes: bytes}, d.out.pool, d.head.Format)
	if err == nil && shelved {
		if known, ok := resume.Recall(d.shelved[0], records); ok {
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
