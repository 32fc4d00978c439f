@rem nvcc runs this to learn the variables that the compiler needs.
@set /p VCToolsVersion=<"%~dp0Microsoft.VCToolsVersion.default.txt"
@set "INCLUDE=%~dp0..\..\Tools\MSVC\%VCToolsVersion%\include;%INCLUDE%"
