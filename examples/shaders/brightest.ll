; A pixel shader that shows the brightest channel of a colour, and black where that is not finite.
define amdgpu_ps float @main(float inreg %gain, float %red, float %green, float %blue) {
  %warm = call float @llvm.maxnum.f32(float %red, float %green)
  %peak = call float @llvm.maxnum.f32(float %warm, float %blue)
  %scaled = fmul float %peak, %gain
  %size = call float @llvm.fabs.f32(float %scaled)
  %infinite = fcmp oeq float %size, 0x7FF0000000000000
  %undefined = fcmp uno float %scaled, 0.0
  %bad = or i1 %infinite, %undefined
  %shown = select i1 %bad, float 0.0, float %scaled
  ret float %shown
}
