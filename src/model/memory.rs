//! Asking for memory ahead of its use, since an allocation that fails aborts the process.

/// Memory is asked for in pieces of this size, since a case needs many allocations and not one.
const PIECE: usize = 16 << 20;

/// Fails with a cause if the process could not get so many more bytes now. They are not written to, so it costs little.
pub(crate) fn check_room_for(bytes: usize) -> Result<(), String> {
    // A small case would spend more on asking than on playing.
    if bytes < PIECE / 4 {
        return Ok(());
    }
    // One piece is spare, for all that no estimate covers.
    let pieces = bytes.div_ceil(PIECE) + 1;
    let piece = |_| {
        let mut piece = Vec::<u8>::new();
        piece.try_reserve_exact(PIECE).ok().map(|()| piece)
    };
    // The compiler may remove an allocation that nothing uses.
    let held: Option<Vec<_>> = std::hint::black_box((0..pieces).map(piece).collect());
    held.map(drop).ok_or_else(|| {
        let wanted = (pieces * PIECE) >> 20;
        format!("there is not enough memory for {wanted} MiB more: split the spec, or raise the process's limit")
    })
}
