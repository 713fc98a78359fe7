//! NumPy arrays as frames, masks and matrices, and back.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArrayDyn, PyReadonlyArray2, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use sagoma::learn::ndarray::ArrayView2;
use sagoma::{Frame, Mask, PixelFormat, Size, Timestamp};

use crate::error::invalid;

/// An image in an array of NumPy's, which it keeps alive.
pub(crate) struct Image {
    /// Lasts only as long as the array, so it is lent out only through [`Image::frame`].
    frame: Frame<'static>,
    _array: Py<PyAny>,
}

impl Image {
    /// Views `(height, width)` or `(height, width, channels)` bytes in place. They are copied only
    /// if a row's own bytes are apart or out of order, or the rows run backwards.
    pub(crate) fn new(image: &Bound<'_, PyAny>, channels: Option<&str>) -> PyResult<Self> {
        let mut array = bytes_of(image)?;
        let (size, depth) = match *array.shape() {
            [height, width] => (Size::new(width, height), 1),
            [height, width, depth @ (1 | 3 | 4)] => (Size::new(width, height), depth),
            ref shape => {
                return Err(invalid(format!(
                    "an image must have shape (height, width) or (height, width, 1, 3 or 4), \
                     not {shape:?}"
                )));
            }
        };
        if size.width == 0 || size.height == 0 {
            return Err(invalid(format!("the image is empty: {size}")));
        }
        let (size, format) = (size.checked().map_err(invalid)?, pixel_format(depth, channels)?);
        let (row, strides) = (size.width * depth, array.strides());
        let is_packed = strides[1] == depth as isize && (depth == 1 || strides[2] == 1);
        let stride = match usize::try_from(strides[0]) {
            Ok(stride) if is_packed && stride >= row => stride,
            _ => {
                let copy = PyArrayDyn::zeros(image.py(), array.shape(), false);
                array.copy_to(&copy)?;
                array = copy;
                row
            }
        };
        #[allow(unsafe_code, reason = "a crop of a larger image is no contiguous array")]
        // SAFETY: The size is not empty and the strides are positive, so these bytes run from the
        // array's first element to its last, within one allocation. NumPy does not free or move it
        // while `_array` refers to it. As with NumPy's own calls that release the GIL, the caller
        // must not write to the array from another thread meanwhile.
        let bytes =
            unsafe { std::slice::from_raw_parts(array.data(), (size.height - 1) * stride + row) };
        let frame = Frame::with_stride(bytes, size, format, stride).map_err(invalid)?;
        Ok(Self { frame, _array: array.into_any().unbind() })
    }

    pub(crate) fn frame(&self) -> Frame<'_> {
        self.frame
    }
}

/// The array itself, if it holds bytes or booleans.
fn bytes_of<'py>(image: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArrayDyn<u8>>> {
    if let Ok(array) = image.cast::<PyArrayDyn<u8>>() {
        return Ok(array.clone());
    }
    if let Ok(array) = image.cast::<PyArrayDyn<bool>>() {
        return Ok(array.call_method1("view", ("uint8",))?.cast_into()?);
    }
    Err(PyTypeError::new_err(match image.cast::<PyUntypedArray>() {
        Ok(array) => format!(
            "an image must have dtype uint8 or bool, not {}; scale it to 0-255 and call \
             .astype('uint8')",
            array.dtype()
        ),
        Err(_) => format!("an image must be a NumPy array, not {}", image.get_type().name()?),
    }))
}

fn pixel_format(depth: usize, channels: Option<&str>) -> PyResult<PixelFormat> {
    match (depth, channels) {
        (1, None | Some("bgr" | "rgb")) => Ok(PixelFormat::Grey),
        (3, Some("bgr")) => Ok(PixelFormat::Bgr),
        (3, Some("rgb")) => Ok(PixelFormat::Rgb),
        (4, Some("bgr")) => Ok(PixelFormat::Bgra),
        (4, Some("rgb")) => Ok(PixelFormat::Rgba),
        _ => Err(invalid(
            "say in which order the colours are: channels='bgr' for frames from OpenCV, or \
             channels='rgb' for most others",
        )),
    }
}

/// The pixels that are not 0.
pub(crate) fn mask_from(image: &Bound<'_, PyAny>) -> PyResult<Mask> {
    let image = Image::new(image, Some("rgb"))?;
    if image.frame().format() != PixelFormat::Grey {
        return Err(invalid("a mask must have shape (height, width)"));
    }
    Ok(Mask::from_frame(&image.frame(), 0))
}

/// A mask with `foreground` on the default value.
pub(crate) fn mask_to<'py, T: Element + Copy + Default>(
    py: Python<'py>,
    mask: &Mask,
    foreground: T,
) -> PyResult<Bound<'py, PyAny>> {
    let Size { width, height } = mask.size();
    let mut cells = vec![T::default(); width * height];
    mask.runs().for_each(|run| cells[run.row() * width..][run.columns()].fill(foreground));
    shaped(py, cells, &[height, width])
}

/// An array that takes over `cells`, which are in row-major order.
pub(crate) fn shaped<'py, T: Element>(
    py: Python<'py>,
    cells: Vec<T>,
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    Ok(PyArray1::from_vec(py, cells).reshape(shape)?.into_any())
}

/// Views a matrix in row-major order.
pub(crate) fn matrix<'a>(array: &'a PyReadonlyArray2<'_, f32>) -> PyResult<ArrayView2<'a, f32>> {
    if !array.is_c_contiguous() {
        return Err(invalid("a matrix must be in row-major order"));
    }
    ArrayView2::from_shape((array.shape()[0], array.shape()[1]), array.as_slice()?).map_err(invalid)
}

pub(crate) fn timestamp(seconds: f64) -> PyResult<Timestamp> {
    /// A timestamp is 64 bits of nanoseconds.
    const LATEST: f64 = 9e9;

    if seconds.abs() < LATEST {
        return Ok(Timestamp::from_seconds(seconds));
    }
    Err(invalid(format!("a time must be in seconds, within ±{LATEST:e}, but is {seconds}")))
}
