//! Affine invariants as polynomials in the moments, expanded once from their generating forms.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::ORDERS;
use crate::Error;

/// No form has more points than this.
const MOST_POINTS: usize = 5;

/// Each order of the axes, and its sign.
const ORDERS_OF_TWO: [([usize; 2], i32); 2] = [([0, 1], 1), ([1, 0], -1)];
const ORDERS_OF_THREE: [([usize; 3], i32); 6] = [
    ([0, 1, 2], 1),
    ([1, 2, 0], 1),
    ([2, 0, 1], 1),
    ([0, 2, 1], -1),
    ([2, 1, 0], -1),
    ([1, 0, 2], -1),
];

pub(super) static PLANE: LazyLock<[Polynomial; 6]> = LazyLock::new(|| {
    let expand = |form: &[_], divisor| Polynomial::expand(form, &ORDERS_OF_TWO, divisor);
    [
        expand(&[[1, 2]; 2], 2.0),
        expand(&[[1, 2], [1, 2], [1, 3], [2, 4], [3, 4], [3, 4]], -2.0),
        expand(&[[1, 2], [1, 2], [1, 3], [2, 3]], 2.0),
        expand(&[[1, 3], [1, 4], [1, 5], [2, 3], [2, 4], [2, 5]], 1.0),
        expand(&[[1, 2]; 4], 2.0),
        expand(&[[1, 2], [1, 2], [1, 3], [1, 3], [2, 3], [2, 3]], 6.0),
    ]
});

pub(super) static VOLUME: LazyLock<[Polynomial; 6]> = LazyLock::new(|| {
    let expand = |form: &[_], divisor| Polynomial::expand(form, &ORDERS_OF_THREE, divisor);
    [
        expand(&[[1, 2, 3]; 2], 6.0),
        expand(&[[1, 2, 3]; 4], 6.0),
        expand(&[[1, 2, 3], [1, 2, 3], [1, 4, 5], [1, 4, 5]], 4.0),
        expand(&[[1, 2, 3], [1, 2, 3], [1, 2, 4], [1, 2, 4]], 2.0),
        expand(&[[1, 2, 3], [1, 2, 3], [1, 4, 5], [2, 4, 5]], 4.0),
        expand(&[[1, 2, 3], [1, 2, 4], [1, 3, 4], [2, 3, 4]], 24.0),
    ]
});

/// I1 to I6 of a flattened table of central moments.
pub(super) fn of_plane(moments: &[f64]) -> Result<[f64; 6], Error> {
    let mut values = evaluate(&PLANE, moments)?;
    values[3] -= 6.0 * values[0] * values[2];
    Ok(values)
}

/// J1 to J6 of a flattened table of central moments.
pub(super) fn of_volume(moments: &[f64]) -> Result<[f64; 6], Error> {
    evaluate(&VOLUME, moments)
}

fn evaluate(polynomials: &[Polynomial; 6], moments: &[f64]) -> Result<[f64; 6], Error> {
    let mass = moments[0];
    if mass <= 0.0 {
        return Err(Error::Empty { what: "pixels with any weight" });
    }
    Ok(polynomials.each_ref().map(|Polynomial { terms, determinants }| {
        let term = |(factors, coefficient): &([usize; MOST_POINTS], f64)| {
            coefficient * factors.iter().map(|&factor| moments[factor]).product::<f64>()
        };
        terms.iter().map(term).sum::<f64>() / mass.powi(MOST_POINTS as i32 + determinants)
    }))
}

/// A sum of products of moments.
pub(super) struct Polynomial {
    /// The places of a term's moments in the table, and its coefficient. A form with fewer points
    /// is padded with place 0, the mass, which the division takes out again.
    pub(super) terms: Vec<([usize; MOST_POINTS], f64)>,
    determinants: i32,
}

impl Polynomial {
    /// Multiplies out a product of determinants, each named by its points, counted from 1.
    fn expand<const N: usize>(
        form: &[[usize; N]],
        orders: &[([usize; N], i32)],
        divisor: f64,
    ) -> Self {
        // One more power of an axis moves a point's moment along the table by that axis's stride.
        let mut products = vec![([0; MOST_POINTS], 1)];
        for points in form {
            let multiply = |(factors, sign): ([usize; MOST_POINTS], i32)| {
                orders.iter().map(move |(axes, parity)| {
                    let mut factors = factors;
                    for (point, &axis) in points.iter().zip(axes) {
                        factors[point - 1] += ORDERS.pow(axis as u32);
                    }
                    (factors, sign * parity)
                })
            };
            products = products.into_iter().flat_map(multiply).collect();
        }

        let mut counts = BTreeMap::new();
        for (mut factors, sign) in products {
            factors.sort_unstable();
            *counts.entry(factors).or_insert(0) += sign;
        }
        let terms = counts.into_iter().filter(|&(_, count)| count != 0);
        Self {
            terms: terms.map(|(factors, count)| (factors, f64::from(count) / divisor)).collect(),
            determinants: form.len() as i32,
        }
    }
}
