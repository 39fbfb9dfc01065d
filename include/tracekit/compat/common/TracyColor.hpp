/* The X11 colour names, as tracy::Color::Red. The shades Red1 to Red4 grow darker as X11's do, but
 * are computed, so they are close to its values and not equal. */
#ifndef TRACEKIT_COMPAT_TRACYCOLOR_HPP
#define TRACEKIT_COMPAT_TRACYCOLOR_HPP

#define TRACEKIT_SHADE_(rgb, level) \
    ((((rgb)&0xff00ffu) * (level) >> 8 & 0xff00ffu) | (((rgb)&0xff00u) * (level) >> 8 & 0xff00u))
#define TRACEKIT_C_(name, rgb)                                          \
    name = (rgb), name##1 = (rgb), name##2 = TRACEKIT_SHADE_(rgb, 239), \
    name##3 = TRACEKIT_SHADE_(rgb, 206), name##4 = TRACEKIT_SHADE_(rgb, 140)

namespace tracy {
struct Color {
    enum ColorType : unsigned {
        // clang-format off
        TRACEKIT_C_(AliceBlue, 0xf0f8ff), TRACEKIT_C_(AntiqueWhite, 0xfaebd7),
        TRACEKIT_C_(Aqua, 0x00ffff), TRACEKIT_C_(Aquamarine, 0x7fffd4),
        TRACEKIT_C_(Azure, 0xf0ffff), TRACEKIT_C_(Beige, 0xf5f5dc), TRACEKIT_C_(Bisque, 0xffe4c4),
        TRACEKIT_C_(Black, 0x000001), TRACEKIT_C_(BlanchedAlmond, 0xffebcd),
        TRACEKIT_C_(Blue, 0x0000ff), TRACEKIT_C_(BlueViolet, 0x8a2be2),
        TRACEKIT_C_(Brown, 0xa52a2a), TRACEKIT_C_(Burlywood, 0xdeb887),
        TRACEKIT_C_(CadetBlue, 0x5f9ea0), TRACEKIT_C_(Chartreuse, 0x7fff00),
        TRACEKIT_C_(Chocolate, 0xd2691e), TRACEKIT_C_(Coral, 0xff7f50),
        TRACEKIT_C_(CornflowerBlue, 0x6495ed), TRACEKIT_C_(Cornsilk, 0xfff8dc),
        TRACEKIT_C_(Crimson, 0xdc143c), TRACEKIT_C_(Cyan, 0x00ffff),
        TRACEKIT_C_(DarkBlue, 0x00008b), TRACEKIT_C_(DarkCyan, 0x008b8b),
        TRACEKIT_C_(DarkGoldenrod, 0xb8860b), TRACEKIT_C_(DarkGray, 0xa9a9a9),
        TRACEKIT_C_(DarkGreen, 0x006400), TRACEKIT_C_(DarkGrey, 0xa9a9a9),
        TRACEKIT_C_(DarkKhaki, 0xbdb76b), TRACEKIT_C_(DarkMagenta, 0x8b008b),
        TRACEKIT_C_(DarkOliveGreen, 0x556b2f), TRACEKIT_C_(DarkOrange, 0xff8c00),
        TRACEKIT_C_(DarkOrchid, 0x9932cc), TRACEKIT_C_(DarkRed, 0x8b0000),
        TRACEKIT_C_(DarkSalmon, 0xe9967a), TRACEKIT_C_(DarkSeaGreen, 0x8fbc8f),
        TRACEKIT_C_(DarkSlateBlue, 0x483d8b), TRACEKIT_C_(DarkSlateGray, 0x2f4f4f),
        TRACEKIT_C_(DarkTurquoise, 0x00ced1), TRACEKIT_C_(DarkViolet, 0x9400d3),
        TRACEKIT_C_(DeepPink, 0xff1493), TRACEKIT_C_(DeepSkyBlue, 0x00bfff),
        TRACEKIT_C_(DimGray, 0x696969), TRACEKIT_C_(DodgerBlue, 0x1e90ff),
        TRACEKIT_C_(Firebrick, 0xb22222), TRACEKIT_C_(FloralWhite, 0xfffaf0),
        TRACEKIT_C_(ForestGreen, 0x228b22), TRACEKIT_C_(Fuchsia, 0xff00ff),
        TRACEKIT_C_(Gainsboro, 0xdcdcdc), TRACEKIT_C_(GhostWhite, 0xf8f8ff),
        TRACEKIT_C_(Gold, 0xffd700), TRACEKIT_C_(Goldenrod, 0xdaa520), TRACEKIT_C_(Gray, 0xbebebe),
        TRACEKIT_C_(Green, 0x00ff00), TRACEKIT_C_(GreenYellow, 0xadff2f),
        TRACEKIT_C_(Grey, 0xbebebe), TRACEKIT_C_(Honeydew, 0xf0fff0),
        TRACEKIT_C_(HotPink, 0xff69b4), TRACEKIT_C_(IndianRed, 0xcd5c5c),
        TRACEKIT_C_(Indigo, 0x4b0082), TRACEKIT_C_(Ivory, 0xfffff0), TRACEKIT_C_(Khaki, 0xf0e68c),
        TRACEKIT_C_(Lavender, 0xe6e6fa), TRACEKIT_C_(LavenderBlush, 0xfff0f5),
        TRACEKIT_C_(LawnGreen, 0x7cfc00), TRACEKIT_C_(LemonChiffon, 0xfffacd),
        TRACEKIT_C_(LightBlue, 0xadd8e6), TRACEKIT_C_(LightCoral, 0xf08080),
        TRACEKIT_C_(LightCyan, 0xe0ffff), TRACEKIT_C_(LightGoldenrod, 0xeedd82),
        TRACEKIT_C_(LightGray, 0xd3d3d3), TRACEKIT_C_(LightGreen, 0x90ee90),
        TRACEKIT_C_(LightGrey, 0xd3d3d3), TRACEKIT_C_(LightPink, 0xffb6c1),
        TRACEKIT_C_(LightSalmon, 0xffa07a), TRACEKIT_C_(LightSeaGreen, 0x20b2aa),
        TRACEKIT_C_(LightSkyBlue, 0x87cefa), TRACEKIT_C_(LightSlateBlue, 0x8470ff),
        TRACEKIT_C_(LightSlateGray, 0x778899), TRACEKIT_C_(LightSteelBlue, 0xb0c4de),
        TRACEKIT_C_(LightYellow, 0xffffe0), TRACEKIT_C_(Lime, 0x00ff00),
        TRACEKIT_C_(LimeGreen, 0x32cd32), TRACEKIT_C_(Linen, 0xfaf0e6),
        TRACEKIT_C_(Magenta, 0xff00ff), TRACEKIT_C_(Maroon, 0xb03060),
        TRACEKIT_C_(MediumAquamarine, 0x66cdaa), TRACEKIT_C_(MediumBlue, 0x0000cd),
        TRACEKIT_C_(MediumOrchid, 0xba55d3), TRACEKIT_C_(MediumPurple, 0x9370db),
        TRACEKIT_C_(MediumSeaGreen, 0x3cb371), TRACEKIT_C_(MediumSlateBlue, 0x7b68ee),
        TRACEKIT_C_(MediumSpringGreen, 0x00fa9a), TRACEKIT_C_(MediumTurquoise, 0x48d1cc),
        TRACEKIT_C_(MediumVioletRed, 0xc71585), TRACEKIT_C_(MidnightBlue, 0x191970),
        TRACEKIT_C_(MintCream, 0xf5fffa), TRACEKIT_C_(MistyRose, 0xffe4e1),
        TRACEKIT_C_(Moccasin, 0xffe4b5), TRACEKIT_C_(NavajoWhite, 0xffdead),
        TRACEKIT_C_(Navy, 0x000080), TRACEKIT_C_(NavyBlue, 0x000080),
        TRACEKIT_C_(OldLace, 0xfdf5e6), TRACEKIT_C_(Olive, 0x808000),
        TRACEKIT_C_(OliveDrab, 0x6b8e23), TRACEKIT_C_(Orange, 0xffa500),
        TRACEKIT_C_(OrangeRed, 0xff4500), TRACEKIT_C_(Orchid, 0xda70d6),
        TRACEKIT_C_(PaleGoldenrod, 0xeee8aa), TRACEKIT_C_(PaleGreen, 0x98fb98),
        TRACEKIT_C_(PaleTurquoise, 0xafeeee), TRACEKIT_C_(PaleVioletRed, 0xdb7093),
        TRACEKIT_C_(PapayaWhip, 0xffefd5), TRACEKIT_C_(PeachPuff, 0xffdab9),
        TRACEKIT_C_(Peru, 0xcd853f), TRACEKIT_C_(Pink, 0xffc0cb), TRACEKIT_C_(Plum, 0xdda0dd),
        TRACEKIT_C_(PowderBlue, 0xb0e0e6), TRACEKIT_C_(Purple, 0xa020f0),
        TRACEKIT_C_(RebeccaPurple, 0x663399), TRACEKIT_C_(Red, 0xff0000),
        TRACEKIT_C_(RosyBrown, 0xbc8f8f), TRACEKIT_C_(RoyalBlue, 0x4169e1),
        TRACEKIT_C_(SaddleBrown, 0x8b4513), TRACEKIT_C_(Salmon, 0xfa8072),
        TRACEKIT_C_(SandyBrown, 0xf4a460), TRACEKIT_C_(SeaGreen, 0x2e8b57),
        TRACEKIT_C_(Seashell, 0xfff5ee), TRACEKIT_C_(Sienna, 0xa0522d),
        TRACEKIT_C_(Silver, 0xc0c0c0), TRACEKIT_C_(SkyBlue, 0x87ceeb),
        TRACEKIT_C_(SlateBlue, 0x6a5acd), TRACEKIT_C_(SlateGray, 0x708090),
        TRACEKIT_C_(Snow, 0xfffafa), TRACEKIT_C_(SpringGreen, 0x00ff7f),
        TRACEKIT_C_(SteelBlue, 0x4682b4), TRACEKIT_C_(Tan, 0xd2b48c), TRACEKIT_C_(Teal, 0x008080),
        TRACEKIT_C_(Thistle, 0xd8bfd8), TRACEKIT_C_(Tomato, 0xff6347),
        TRACEKIT_C_(Turquoise, 0x40e0d0), TRACEKIT_C_(Violet, 0xee82ee),
        TRACEKIT_C_(VioletRed, 0xd02090), TRACEKIT_C_(Wheat, 0xf5deb3),
        TRACEKIT_C_(White, 0xffffff), TRACEKIT_C_(WhiteSmoke, 0xf5f5f5),
        TRACEKIT_C_(Yellow, 0xffff00), TRACEKIT_C_(YellowGreen, 0x9acd32),
        // clang-format on
    };
};
} // namespace tracy

#undef TRACEKIT_C_
#undef TRACEKIT_SHADE_

#endif
