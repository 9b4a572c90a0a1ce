// Package shardfmt defines every byte that tsute stores, with its writer and
// its reader: the manifest of a generation, the four blobs of a segment (index,
// attributes, scores and documents) and the graph.
//
// Blobs are immutable and are read in place. Opening one reads only its tail.
// Every other access passes through a [Reader], which checks a block's checksum
// before its first use and gathers the blocks that are not there yet into as
// few rounds of reads as their dependencies allow.
//
// The stored format is a compatibility promise, and docs/format.md describes
// it. This package's Go API serves the engine, and is not.
package shardfmt
