//! How the length of a workgroup's transform is split into passes, and its butterflies among invocations.

/// WebGPU's default limit on the invocations of a workgroup.
pub(crate) const MAX_INVOCATIONS: usize = 256;

/// The prime factors that kernels have butterflies for.
pub(crate) const PRIMES: [usize; 4] = [2, 3, 5, 7];

/// The radix of each pass over `size` points, and the invocations that share them. An invocation holds about `radix`
/// points, or more where the transform would otherwise take too many invocations.
pub(crate) fn choose(size: usize, radix: usize) -> (Vec<usize>, usize) {
    if size.is_power_of_two() {
        let points = size.min(radix).max(size / MAX_INVOCATIONS);
        let rests = std::iter::successors(Some(size), |rest| Some(rest / points)).take_while(|&rest| rest > 1);
        return (rests.map(|rest| rest.min(points)).collect(), size / points);
    }
    // A third more points than asked for saves a pass on lengths such as 400 and 441.
    let most = (radix * 4 / 3).max(7).max(size.div_ceil(MAX_INVOCATIONS));
    let fewest = (1..=size.ilog2()).map(|passes| factorings(size, passes, most)).find(|found| !found.is_empty());
    let choices = fewest.into_iter().flatten().flat_map(|radices| {
        let lanes: Vec<usize> = radices.iter().flat_map(|radix| [size / radix, (size / radix).div_ceil(2)]).collect();
        lanes.into_iter().map(move |lanes| (radices.clone(), lanes.min(MAX_INVOCATIONS)))
    });
    // An invocation that has no butterfly left in a pass waits, which costs as much as doing one.
    let cost = |(radices, lanes): &(Vec<usize>, usize)| {
        let held = radices.iter().map(|&radix| (size / radix).div_ceil(*lanes) * radix);
        (held.clone().fold(most, usize::max), held.sum::<usize>() * lanes, *lanes)
    };
    let (mut radices, lanes) = choices.min_by_key(cost).expect("the size has only small prime factors");
    // The first pass scatters its results at a stride of its radix, and an odd stride meets every memory bank.
    radices.sort_by_key(|radix| radix.trailing_zeros());
    (radices, lanes)
}

/// Each way to write `size` as a product of `count` factors of at most `most`, in ascending order.
fn factorings(size: usize, count: u32, most: usize) -> Vec<Vec<usize>> {
    if count == 0 {
        return if size == 1 { vec![Vec::new()] } else { Vec::new() };
    }
    let largest = (2..=most).filter(|&factor| size.is_multiple_of(factor) && factor.saturating_pow(count) >= size);
    let with_largest = |factor: usize| {
        factorings(size / factor, count - 1, factor).into_iter().map(move |rest| [rest, vec![factor]].concat())
    };
    largest.flat_map(with_largest).collect()
}
