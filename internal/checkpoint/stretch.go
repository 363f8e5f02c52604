package checkpoint

import "hash/crc32"

// A Stretch is some consecutive records of the input.
type Stretch struct {
	Offset  int64  `json:"offset"`
	Bytes   int64  `json:"bytes"`
	Records int64  `json:"records"`
	CRC     uint32 `json:"crc"`
}

// End returns the offset of the first byte after s.
func (s Stretch) End() int64 { return s.Offset + s.Bytes }

// Join returns s and the stretch that follows it as one.
func (s Stretch) Join(next Stretch) Stretch {
	// A CRC is a polynomial, and each bit that follows multiplies it by x.
	const xToThe8 = 1 << (31 - 8)
	for n, power := next.Bytes, uint32(xToThe8); n > 0; n, power = n>>1, multiply(power, power) {
		if n&1 != 0 {
			s.CRC = multiply(s.CRC, power)
		}
	}
	return Stretch{s.Offset, s.Bytes + next.Bytes, s.Records + next.Records, s.CRC ^ next.CRC}
}

// multiply returns a times b modulo the CRC's polynomial. The top bit is the constant term.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.IEEE*(b&1)
	}
	return product
}

// A Checksum is a writer that keeps the IEEE CRC-32 of what it is given.
type Checksum uint32

func (c *Checksum) Write(p []byte) (int, error) {
	*c = Checksum(crc32.Update(uint32(*c), crc32.IEEETable, p))
	return len(p), nil
}
