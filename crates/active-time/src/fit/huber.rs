//! Huber's regression on three variables, by iteratively reweighted least squares.

use super::Estimate;

/// Residuals past this many standard deviations count by their size, not its square. It is Huber's
/// constant for 95% efficiency when errors are normal.
const BEND: f64 = 1.345;

/// Turns a median absolute residual into a standard deviation.
const MEDIAN_TO_DEVIATION: f64 = 1.4826;

/// Stamps are whole milliseconds, so no fit is closer than this.
const MIN_DEVIATION: f64 = 0.3;

const MAX_ROUNDS: usize = 60;

/// Three slopes and an intercept.
type Vector = [f64; 4];
type Matrix = [Vector; 4];

pub(super) struct Line {
    /// Whether each variable varies. One that does not has slope zero.
    pub(super) varies: [bool; 3],
    slopes: [f64; 3],
    covariance: [[f64; 3]; 3],
    /// The two-sided 95% point of Student's t.
    critical: f64,
}

impl Line {
    pub(super) fn fit(points: &[([f64; 3], f64)]) -> Option<Self> {
        let count = points.len() as f64;
        let mean: [f64; 3] =
            std::array::from_fn(|i| points.iter().map(|(x, _)| x[i]).sum::<f64>() / count);
        let varies = std::array::from_fn(|i| points.iter().any(|(x, _)| x[i] != points[0].0[i]));
        let spread: [f64; 3] = std::array::from_fn(|i| {
            let variance =
                points.iter().map(|(x, _)| (x[i] - mean[i]).powi(2)).sum::<f64>() / count;
            if varies[i] { variance.sqrt() } else { f64::INFINITY }
        });
        let standard = |x: &[f64; 3]| {
            std::array::from_fn(|i| if i < 3 { (x[i] - mean[i]) / spread[i] } else { 1.0 })
        };
        let points: Vec<(Vector, f64)> = points.iter().map(|(x, y)| (standard(x), *y)).collect();

        let (coefficients, bend) = reweighted(&points, varies)?;
        let covariance = sandwich(&points, &coefficients, bend, varies)?;
        Some(Self {
            varies,
            slopes: std::array::from_fn(|i| coefficients[i] / spread[i]),
            covariance: std::array::from_fn(|i| {
                std::array::from_fn(|j| covariance[i][j] / (spread[i] * spread[j]))
            }),
            // The first terms of its expansion about the normal, good to 0.01 from 26 degrees on.
            critical: 1.96 + 2.4 / (count - 4.0),
        })
    }

    /// The sum of the slopes, each times its weight.
    pub(super) fn estimate(&self, weights: [f64; 3]) -> Estimate {
        let value = dot(&self.slopes, &weights);
        let variance = dot(&self.covariance.map(|row| dot(&row, &weights)), &weights);
        let margin = self.critical * variance.max(0.0).sqrt();
        Estimate { value, interval: [value - margin, value + margin] }
    }
}

/// The coefficients, and the residual at which the loss bends.
fn reweighted(points: &[(Vector, f64)], varies: [bool; 3]) -> Option<(Vector, f64)> {
    let (mut coefficients, mut bend) = ([0.0; 4], f64::INFINITY);
    let mut sizes = Vec::with_capacity(points.len());
    for _ in 0..MAX_ROUNDS {
        let (mut moments, mut with_y) = (Matrix::default(), Vector::default());
        for (x, y) in points {
            let weight = (bend / (y - dot(x, &coefficients)).abs()).min(1.0);
            add_outer(&mut moments, x, weight);
            with_y = std::array::from_fn(|i| with_y[i] + weight * x[i] * y);
        }
        let next = inverse(moments, varies)?.map(|row| dot(&row, &with_y));
        let moved = (0..4).map(|i| (next[i] - coefficients[i]).abs()).fold(0.0, f64::max);
        coefficients = next;

        sizes.clear();
        sizes.extend(points.iter().map(|(x, y)| (y - dot(x, &coefficients)).abs()));
        let median = *sizes.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1;
        bend = BEND * (MEDIAN_TO_DEVIATION * median).max(MIN_DEVIATION);
        if moved < bend * 1e-4 {
            break;
        }
    }
    Some((coefficients, bend))
}

/// The coefficients' covariance, allowing for unequal variances and for points of high leverage.
fn sandwich(
    points: &[(Vector, f64)],
    coefficients: &Vector,
    bend: f64,
    varies: [bool; 3],
) -> Option<Matrix> {
    let residual = |(x, y): &(Vector, f64)| y - dot(x, coefficients);
    let mut curvature = Matrix::default();
    for point in points.iter().filter(|point| residual(point).abs() <= bend) {
        add_outer(&mut curvature, &point.0, 1.0);
    }
    let bread = inverse(curvature, varies)?;
    let mut covariance = Matrix::default();
    for point in points {
        let influence = bread.map(|row| dot(&row, &point.0));
        let leverage =
            if residual(point).abs() <= bend { dot(&influence, &point.0).min(0.99) } else { 0.0 };
        let pull = residual(point).abs().clamp(MIN_DEVIATION, bend) / (1.0 - leverage);
        add_outer(&mut covariance, &influence, pull * pull);
    }
    Some(covariance)
}

fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_outer(matrix: &mut Matrix, x: &Vector, weight: f64) {
    for (row, factor) in matrix.iter_mut().zip(x) {
        *row = std::array::from_fn(|j| row[j] + weight * factor * x[j]);
    }
}

/// Inverts a matrix of moments by Gauss-Jordan elimination; `None` if variables vary only together.
fn inverse(mut matrix: Matrix, varies: [bool; 3]) -> Option<Matrix> {
    let smallest_pivot = matrix[3][3] * 1e-9;
    for pivot in (0..4).filter(|&index| varies.get(index) != Some(&false)) {
        let divisor = std::mem::replace(&mut matrix[pivot][pivot], 1.0);
        if divisor.is_nan() || divisor <= smallest_pivot {
            return None;
        }
        let scaled = matrix[pivot].map(|entry| entry / divisor);
        for row in &mut matrix {
            let factor = std::mem::take(&mut row[pivot]);
            *row = std::array::from_fn(|j| row[j] - factor * scaled[j]);
        }
        matrix[pivot] = scaled;
    }
    Some(matrix)
}
