//! Frames over the buffers of other crates, without copying.

#[cfg(feature = "image")]
mod with_image {
    use std::ops::Deref;

    use image::{ImageBuffer, Luma, Pixel, Rgb, Rgba};

    use crate::{Error, Frame, PixelFormat, Size};

    fn view<P: Pixel<Subpixel = u8>, C: Deref<Target = [u8]>>(
        image: &ImageBuffer<P, C>,
        format: PixelFormat,
    ) -> Result<Frame<'_>, Error> {
        let size = Size::new(image.width() as usize, image.height() as usize);
        Frame::with_stride(image.as_raw(), size, format, size.width * format.channels())
    }

    impl<'a, C: Deref<Target = [u8]>> TryFrom<&'a ImageBuffer<Luma<u8>, C>> for Frame<'a> {
        type Error = Error;

        fn try_from(image: &'a ImageBuffer<Luma<u8>, C>) -> Result<Self, Error> {
            view(image, PixelFormat::Grey)
        }
    }

    impl<'a, C: Deref<Target = [u8]>> TryFrom<&'a ImageBuffer<Rgb<u8>, C>> for Frame<'a> {
        type Error = Error;

        fn try_from(image: &'a ImageBuffer<Rgb<u8>, C>) -> Result<Self, Error> {
            view(image, PixelFormat::Rgb)
        }
    }

    impl<'a, C: Deref<Target = [u8]>> TryFrom<&'a ImageBuffer<Rgba<u8>, C>> for Frame<'a> {
        type Error = Error;

        fn try_from(image: &'a ImageBuffer<Rgba<u8>, C>) -> Result<Self, Error> {
            view(image, PixelFormat::Rgba)
        }
    }

    #[test]
    fn image_buffers_are_viewed_in_place() {
        let image = image::RgbImage::from_fn(3, 2, |x, y| Rgb([x as u8, y as u8, 7]));
        assert_eq!(Frame::try_from(&image).unwrap().rgb(2, 1), [2, 1, 7]);
        let image = image::RgbaImage::from_fn(3, 2, |x, y| Rgba([x as u8, y as u8, 7, 9]));
        assert_eq!(Frame::try_from(&image).unwrap().rgb(2, 1), [2, 1, 7]);
        let image = image::GrayImage::from_fn(3, 2, |x, y| Luma([(x + 10 * y) as u8]));
        assert_eq!(Frame::try_from(&image).unwrap().row(1), [10, 11, 12]);
    }
}

#[cfg(feature = "ndarray")]
mod with_ndarray {
    use ndarray::{ArrayView2, ArrayView3, Axis};

    use crate::{Error, Frame, PixelFormat, Size};

    /// Views an array of `(row, column)` in standard layout as grey pixels.
    impl<'a> TryFrom<ArrayView2<'a, u8>> for Frame<'a> {
        type Error = Error;

        fn try_from(array: ArrayView2<'a, u8>) -> Result<Self, Error> {
            array.insert_axis(Axis(2)).try_into()
        }
    }

    /// Views an array of `(row, column, channel)` in standard layout as grey, RGB or RGBA pixels.
    impl<'a> TryFrom<ArrayView3<'a, u8>> for Frame<'a> {
        type Error = Error;

        fn try_from(array: ArrayView3<'a, u8>) -> Result<Self, Error> {
            let (height, width, channels) = array.dim();
            match (array.to_slice(), channels) {
                (Some(data), 1) => Frame::new(data, Size::new(width, height), PixelFormat::Grey),
                (Some(data), 3) => Frame::new(data, Size::new(width, height), PixelFormat::Rgb),
                (Some(data), 4) => Frame::new(data, Size::new(width, height), PixelFormat::Rgba),
                _ => Err(Error::ArrayLayout { shape: array.shape().to_vec() }),
            }
        }
    }

    #[test]
    fn arrays_are_viewed_in_place_and_other_layouts_refused() {
        let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
        assert_eq!(Frame::try_from(array.view()).unwrap().row(1), [4, 5, 6]);
        assert!(matches!(Frame::try_from(array.t()), Err(Error::ArrayLayout { .. })));
        assert!(Frame::try_from(ndarray::Array3::zeros((2, 2, 5)).view()).is_err());
    }
}
