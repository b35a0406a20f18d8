// Package store keeps encrypted, expiring values and short claims, in memory,
// in a directory or in Redis. Kept responses are held apart, on [Store.Shelf].
//
// Every call names one group and keys within it; both are arbitrary binary
// strings. A group may be derived from a credential, so only a keyed hash of
// it is stored. Keys are stored as they are.
//
// # Layouts
//
// Nodes are at version 2, and the other layouts at version 1. The values in
// them, such as checkpoints and lessons, have versions of their own.
//
// A sealed message is a version (1 byte), a key id (8), a salt (16), a nonce
// (12), and the AES-256-GCM ciphertext and tag. Each has its own AES key, an
// HMAC-SHA256 of the first three fields.
//
// A value is a format version (1 byte), then a sealed message that opens only
// under its own group and key. The value of a checkpoint, or of the notes on a
// chunk, holds the byte 0xFF and a message that is sealed under the second half
// of the SHA-256 of its history. The first half is its key.
//
// The secret is 32 bytes. It is stored like a value, and sealed again under the
// first key after a rotation. Its version is the store's. A group is filed
// under 16 bytes of an HMAC-SHA256 under the secret.
//
// A node holds a kept response. It is a format version (1 byte), a keyed hash
// of its checksum (16), its parent's id or zeros (16), then a sealed message of
// its parent's secret (32) and its value. That opens only under this header,
// its id and its own secret, a SHA-256 of its owner and key. Version 1 has no
// secrets. A header of zeros with no message marks a key that was written with
// two contents. A node's id is 16 bytes of an HMAC-SHA256 of its owner and key,
// under the store's secret.
//
// A directory holds:
//
//	turnmend.keys  the line "turnmend-keys 1", then one key a line
//	turnmend.db    bbolt: the bucket meta (the secret), and values, expiry and claims by group and key
//	responses/     a file for each node, named by its id in hex
//
// Redis holds:
//
//	PREFIX:secret
//	PREFIX:{GROUP}:v:KEY      a value
//	PREFIX:{GROUP}:c:KEY      a claim
//	PREFIX:{responses}:n:ID   a node
//	PREFIX:{responses}:used   a sorted set of the nodes' last uses
//	PREFIX:{responses}:sizes  a hash of their sizes
package store
