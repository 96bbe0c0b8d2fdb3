//! The picture's colours, by index.

/// Indices below this are salience, from none to the most.
pub(super) const SHADES: u8 = 128;
pub(super) const PAPER: u8 = SHADES;
pub(super) const INK: u8 = SHADES + 1;
pub(super) const MELODY: u8 = SHADES + 2;

/// Red, green and blue for each index.
pub(super) fn colours() -> Vec<u8> {
    let shades = (0..SHADES).map(|shade| heat(f32::from(shade) / f32::from(SHADES - 1)));
    shades.chain([[24, 24, 30], [208, 208, 216], [40, 245, 255]]).flatten().collect()
}

/// From near black through purple and red to pale yellow. Lightness rises evenly in Oklab, so equal steps look equal.
fn heat(share: f32) -> [u8; 3] {
    let lightness = 0.12 + 0.82 * share;
    let chroma = 0.03 + 0.05 * share + 0.48 * share * (1.0 - share);
    let (sine, cosine) = (270.0 + 185.0 * share).to_radians().sin_cos();
    oklab_to_srgb(lightness, chroma * cosine, chroma * sine)
}

fn oklab_to_srgb(lightness: f32, a: f32, b: f32) -> [u8; 3] {
    const TO_CONES: [[f32; 2]; 3] = [[0.39634, 0.21580], [-0.10556, -0.06385], [-0.08948, -1.29149]];
    const TO_LINEAR: [[f32; 3]; 3] =
        [[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]];
    let cones = TO_CONES.map(|[of_a, of_b]| (lightness + of_a * a + of_b * b).powi(3));
    TO_LINEAR.map(|weights| {
        let linear: f32 = weights.iter().zip(cones).map(|(weight, cone)| weight * cone).sum();
        let encoded = if linear < 0.003_13 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        (255.0 * encoded).round() as u8
    })
}
