package source

import "time"

const (
	// firstBlock is the bytes of the first read, which is often the only one.
	firstBlock = 64 << 10
	// smallFile is the bytes below which records are copied out of their block, or
	// each of many tiny files would hold on to a whole one.
	smallFile = firstBlock / 4
	// bufferedRun is the fewest bytes that a producer which buffers writes at once.
	bufferedRun = 4096
	// mostShared is how many input files stay open for the workers to share.
	mostShared = 32

	// mostDecoders bounds the cores that decompress, at 0.3 to 1 GB/s each: the one
	// goroutine that cuts their output could take no more.
	mostDecoders = 16
	// aheadShare is what part of the memory budget their output may wait in.
	aheadShare = 4

	// sniffWindow is the bytes after which the best guess at a format must do.
	sniffWindow = 1 << 20
	// sniffPatience is how long a live input's first lines wait for the next, when
	// only those can tell the format. It covers a producer that writes line by line.
	sniffPatience = 300 * time.Millisecond
	// longestSniff is how long they wait in all, while lines that cannot tell trickle in.
	longestSniff = 2 * time.Second
	// topRows is how many rows of a table are searched for its header, and compared with it.
	topRows = 50
	// longestHeader is the bytes past which a header is taken never to end.
	longestHeader = 64 << 20

	// listChunk is the bytes of each list of a product that are in memory at once.
	listChunk = 256 << 10
	// closeCheck is how often a read that waits looks whether the input was closed.
	closeCheck = 100 * time.Millisecond
)
